"""Gives a function a derivative that JAX cannot lose.

jax.custom_jvp alone is not enough: while JAX differentiates a `scan` or a checkpoint,
it replaces such functions by their bodies, and a second derivative then finds no rule.
It leaves a primitive whole, so each function is called through one.
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

Function = Callable[..., Any]

_PRIMITIVE = Primitive("gammad")
_PRIMITIVE.multiple_results = True


def _run(*arrays: Any, function: Function) -> Any:
    return function(*arrays)


def _types(*types: Any, function: Function) -> Any:
    return jax.make_jaxpr(function)(*types).out_avals


def _jvp(primals: Any, tangents: Any, *, function: Function) -> Any:
    moving = [i for i, t in enumerate(tangents) if not isinstance(t, ad.Zero)]

    def of_the_moving(*arrays: Any) -> Any:
        moved = dict(zip(moving, arrays, strict=True))
        return function(*(moved.get(i, p) for i, p in enumerate(primals)))

    return jax.jvp(
        of_the_moving, [primals[i] for i in moving], [tangents[i] for i in moving]
    )


def _batch(arrays: Any, axes: Any, *, function: Function) -> Any:
    results = _bind(jax.vmap(function, tuple(axes)), *arrays)
    return results, [0] * len(results)


def _bind(function: Function, *arrays: Any) -> Any:
    return _PRIMITIVE.bind(*arrays, function=function, x64=jax.config.jax_enable_x64)


def _as_bound(rule: Function) -> Function:
    """A rule may run after the `enable_x64` block that its call was made in."""

    def run(*arguments: Any, function: Function, x64: bool) -> Any:
        with jax.enable_x64(x64):
            return rule(*arguments, function=function)

    return run


_PRIMITIVE.def_impl(_as_bound(_run))
_PRIMITIVE.def_abstract_eval(_as_bound(_types))
mlir.register_lowering(_PRIMITIVE, _as_bound(mlir.lower_fun(_run)))
ad.primitive_jvps[_PRIMITIVE] = _as_bound(_jvp)
batching.primitive_batchers[_PRIMITIVE] = _as_bound(_batch)


def with_jvp(
    rule: Function, options: int = 0, symbolic_zeros: bool = False
) -> Callable[[Function], Function]:
    """As jax.custom_jvp. The first `options` arguments are not arrays."""

    def decorate(body: Function) -> Function:
        custom = jax.custom_jvp(body, nondiff_argnums=tuple(range(options)))
        custom.defjvp(rule, symbolic_zeros)

        @functools.wraps(body)
        def call(*arguments: Any) -> Any:
            def function(*arrays: Any) -> Any:
                return jax.tree.leaves(custom(*arguments[:options], *arrays))

            results = _bind(function, *arguments[options:])
            return results[0] if len(results) == 1 else tuple(results)

        return call

    return decorate

"""Gamma's CDF and quantile, with their derivatives."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero

from .._tail_slopes import TailSlopes
from ._calls import call
from ._random import alike
from ._rules import Function, with_jvp
from ._slopes import slope


def _shape_gradient(x: Any, a: Any, log: bool) -> Any:
    return slope(log, x, a)


_SLOPES = TailSlopes(
    jnp.where,
    jnp.exp,
    jnp.log,
    jnp.log1p,
    jax.scipy.special.xlogy,
    jax.lax.lgamma,
    jax.lax.stop_gradient,
    _shape_gradient,
)


def _moves(partial: Function, tangents: Any) -> Any:
    """A derivative that nobody wants may be infinite, so it is left out."""
    moving = (i for i, t in enumerate(tangents) if not isinstance(t, SymbolicZero))
    return sum(partial(i) * tangents[i] for i in moving)


def _engines_jvp(name: str, log: bool, primals: Any, tangents: Any) -> Any:
    result = _engines(name, log, *primals)
    of = _SLOPES.of_tail if name == "gamma_cdf" else _SLOPES.of_quantile
    saved = result, *primals, log
    return result, _moves(lambda which: of(which, *saved), tangents)


@with_jvp(_engines_jvp, options=2, symbolic_zeros=True)
def _engines(name: str, log: bool, *arrays: Any) -> Any:
    keys = "x" if name == "gamma_cdf" else "p", "shape", "scale", "upper"
    size = jnp.broadcast_shapes(*(array.shape for array in arrays))
    return call(name, size, jnp.float64, log, **dict(zip(keys, arrays, strict=True)))


def _partial(function: Function, which: int, *arrays: Any) -> Any:
    def along(array: Any) -> Any:
        return function(*arrays[:which], array, *arrays[which + 1 :])

    return jax.jvp(along, [arrays[which]], [jnp.ones_like(arrays[which])])[1]


def _in_float64_jvp(function: Function, primals: Any, tangents: Any) -> Any:
    def partial(which: int) -> Any:
        return _in_float64(functools.partial(_partial, function, which), *primals)

    return _in_float64(function, *primals), _moves(partial, tangents)


@with_jvp(_in_float64_jvp, options=1, symbolic_zeros=True)
def _in_float64(function: Function, *arrays: Any) -> Any:
    """An elementwise function and its derivatives, in f64 even where JAX allows none.

    Each is rounded once, to the first array's dtype.
    """
    with jax.enable_x64():
        result = function(*(array.astype(jnp.float64) for array in arrays))
        return result.astype(arrays[0].dtype)


@functools.partial(jax.jit, static_argnums=(0, 1, 2))
def _evaluate(name: str, log: bool, by_rate: bool, upper: Any, *given: Any) -> Any:
    dtype = jnp.result_type(float, *given)
    if not jnp.issubdtype(dtype, jnp.floating):
        raise ValueError(f"the arguments are {dtype}; they must be real numbers")

    def function(first: Any, a: Any, scale: Any, upper: Any) -> Any:
        scale = 1 / scale if by_rate else scale
        return _engines(name, log, first, a, scale, jax.lax.stop_gradient(upper))

    # A Python number beside an f16 array keeps its digits.
    wide = jnp.promote_types(dtype, jnp.float32)
    arrays = alike([jnp.asarray(array, wide) for array in (*given, upper)])
    return _in_float64(function, *arrays).astype(dtype)


def _checked(
    name: str, first: Any, shape: Any, scale: Any, rate: Any, upper: Any, log: bool
) -> Any:
    if scale is not None and rate is not None:
        raise ValueError("give scale or rate, and not both")
    third = rate if rate is not None else 1.0 if scale is None else scale
    given = (jnp.asarray(x) for x in (upper, first, shape, third))
    return _evaluate(name, bool(log), rate is not None, *given)


def gamma_cdf(
    x: Any,
    shape: Any,
    *,
    scale: Any = None,
    rate: Any = None,
    upper: Any = False,
    log: bool = False,
) -> Any:
    """The probability below x, or above it with `upper`. `log` gives its logarithm."""
    return _checked("gamma_cdf", x, shape, scale, rate, upper, log)


def gamma_quantile(
    p: Any,
    shape: Any,
    *,
    scale: Any = None,
    rate: Any = None,
    upper: Any = False,
    log: bool = False,
) -> Any:
    """The inverse of `gamma_cdf`. With `log`, p is a probability's logarithm."""
    return _checked("gamma_quantile", p, shape, scale, rate, upper, log)

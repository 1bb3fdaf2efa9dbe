"""The operators of torch.ops.gammad. They are Python's, so nothing links to PyTorch."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from . import _batching, _derivatives
from ._autograd import Derivative, differentiable
from ._engine import evaluate, fill, result_for

_LIBRARY = torch.library.Library("gammad", "DEF")


def _define(
    schema: str,
    kernel: Callable[..., Any],
    derivative: Derivative,
    sparing: int | None = None,
) -> Any:
    name = schema.partition("(")[0]
    samples = "Tensor seed" in schema
    parameters = schema.count("Tensor") - samples

    def fake(*arguments: Any) -> Any:
        return result_for(*arguments[:parameters])

    _LIBRARY.define(f"{schema} -> Tensor")
    operator = getattr(torch.ops.gammad, name).default
    _LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")
    _LIBRARY.impl(name, differentiable(operator, derivative, sparing), "Autograd")
    # It came with PyTorch 2.5.
    if hasattr(torch.library, "register_vmap"):
        rule = _batching.of_a_sampler if samples else _batching.of_a_function
        torch.library.register_fake(operator, fake, lib=_LIBRARY)
        torch.library.register_vmap(
            operator, functools.partial(rule, operator), lib=_LIBRARY
        )
    else:
        _LIBRARY.impl(name, fake, "Meta")
    return operator


def _gamma(a: Any, rate: Any, seed: Any, log: bool, clamp: bool) -> Any:
    out = result_for(a, rate)
    floor = torch.finfo(out.dtype).tiny if clamp and not log else None
    return fill("gamma", {"shape": a, "rate": rate}, out, seed, log, floor)


def _dirichlet(alpha: Any, seed: Any, log: bool, clamp: bool) -> Any:
    out = fill("dirichlet", {"alpha": alpha}, result_for(alpha), seed, log)
    if clamp and not log:
        # PyTorch's limits. The upper one keeps a beta's log(1 - x) finite.
        limits = torch.finfo(out.dtype)
        out.clamp_(limits.tiny, 1 - limits.eps / 2)
    return out


def _gamma_cdf(x: Any, a: Any, rate: Any) -> Any:
    arguments = {"x": x, "shape": a, "rate": rate}
    return evaluate("gamma_cdf", arguments, result_for(x, a, rate))


def _gamma_quantile(p: Any, a: Any, rate: Any) -> Any:
    arguments = {"p": p, "shape": a, "rate": rate}
    return evaluate("gamma_quantile", arguments, result_for(p, a, rate))


def _gamma_shape_gradient(x: Any, a: Any, rate: Any, log: bool) -> Any:
    arguments = {"x": x, "shape": a, "rate": rate}
    return evaluate("gamma_shape_gradient", arguments, result_for(x, a, rate), log)


gamma = _define(
    "gamma(Tensor concentration, Tensor rate, Tensor seed, bool log, bool clamp)",
    _gamma,
    _derivatives.of_gamma,
    sparing=0,
)
dirichlet = _define(
    "dirichlet(Tensor concentration, Tensor seed, bool log, bool clamp)",
    _dirichlet,
    _derivatives.of_dirichlet,
)
gamma_cdf = _define(
    "gamma_cdf(Tensor x, Tensor concentration, Tensor rate)",
    _gamma_cdf,
    _derivatives.of_gamma_cdf,
)
gamma_quantile = _define(
    "gamma_quantile(Tensor p, Tensor concentration, Tensor rate)",
    _gamma_quantile,
    _derivatives.of_gamma_quantile,
)
gamma_shape_gradient = _define(
    "gamma_shape_gradient(Tensor x, Tensor concentration, Tensor rate, bool log)",
    _gamma_shape_gradient,
    _derivatives.of_gamma_shape_gradient,
)

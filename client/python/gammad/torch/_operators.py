"""The operators of torch.ops.gammad. They are Python's, so nothing links to PyTorch."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from . import _batching, _derivatives, _kernels, _tail_derivatives
from ._autograd import Derivative, differentiable
from ._engine import on_any_device, result_for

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
    anywhere = functools.partial(on_any_device, kernel)
    _LIBRARY.impl(name, anywhere, "CompositeExplicitAutograd")
    _LIBRARY.impl(name, differentiable(operator, derivative, sparing), "Autograd")
    rule = _batching.of_a_sampler if samples else _batching.of_a_function
    torch.library.register_fake(operator, fake, lib=_LIBRARY)
    torch.library.register_vmap(
        operator, functools.partial(rule, operator), lib=_LIBRARY
    )
    return operator


# The samples share their random bits along each dimension whose bit is set in `same`.
gamma = _define(
    "gamma(Tensor concentration, Tensor rate, Tensor seed, bool log, bool clamp, "
    "int same=0)",
    _kernels.gamma,
    _derivatives.of_gamma,
    sparing=0,
)
dirichlet = _define(
    "dirichlet(Tensor concentration, Tensor seed, bool log, bool clamp, int same=0)",
    _kernels.dirichlet,
    _derivatives.of_dirichlet,
)
gamma_cdf = _define(
    "gamma_cdf(Tensor x, Tensor concentration, Tensor rate)",
    _kernels.gamma_cdf,
    _tail_derivatives.of_gamma_cdf,
)
gamma_quantile = _define(
    "gamma_quantile(Tensor p, Tensor concentration, Tensor rate)",
    _kernels.gamma_quantile,
    _tail_derivatives.of_gamma_quantile,
)
gamma_shape_gradient = _define(
    "gamma_shape_gradient(Tensor x, Tensor concentration, Tensor rate, bool log)",
    _kernels.gamma_shape_gradient,
    _derivatives.of_gamma_shape_gradient,
)
# gammad.special's CDF and quantile, with all of their options.
tail = _define(
    "tail(Tensor x, Tensor concentration, Tensor scale, Tensor upper, bool log)",
    _kernels.tail,
    _tail_derivatives.of_tail,
)
tail_quantile = _define(
    "tail_quantile(Tensor p, Tensor concentration, Tensor scale, Tensor upper, "
    "bool log)",
    _kernels.tail_quantile,
    _tail_derivatives.of_tail_quantile,
)

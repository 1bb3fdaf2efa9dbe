"""What takes the place of PyTorch's own kernels on every device.

PyTorch has dealt with autograd, vmap and tracing before it calls one. A kernel returns
NotImplemented to leave a call to PyTorch's own, and so to PyTorch's own error.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch

from . import _floors, _kernels, _operators
from ._eager import is_plain, plain_seed
from ._engine import is_float, on_any_device
from ._seeds import seed_from

# By the name of the operator's overload.
Kernels = dict[str, Callable[..., Any]]


@functools.cache
def _one(dtype: Any) -> Any:
    with torch.inference_mode(False):
        return torch.ones((), dtype=dtype, device="cpu")


def _standard_gamma(a: Any, generator: Any = None) -> Any:
    if is_plain(a):
        return _kernels.gamma(a, _one(a.dtype), plain_seed(generator), False, True)
    seed = seed_from(a.device, generator)
    return _operators.gamma(a, a.new_ones(()), seed, False, True)


def _sample_dirichlet(alpha: Any, generator: Any = None) -> Any:
    if is_plain(alpha):
        return _kernels.dirichlet(alpha, plain_seed(generator), False, True)
    return _operators.dirichlet(alpha, seed_from(alpha.device, generator), False, True)


def _standard_gamma_grad(a: Any, x: Any) -> Any:
    at_the_floor = x <= torch.finfo(x.dtype).tiny
    a = torch.where(at_the_floor, _floors.for_slopes(a, x.dtype), a)
    slope = _operators.gamma_shape_gradient(x, a, a.new_ones(()), False)
    return _floors.held_still(slope, x) if x.dtype == torch.float16 else slope


def _poisson(rate: Any, generator: Any = None) -> Any:
    if not is_float(rate):
        return NotImplemented
    if is_plain(rate):
        return _kernels.poisson(rate, plain_seed(generator))
    return on_any_device(_kernels.poisson, rate, seed_from(rate.device, generator))


KERNELS: Kernels = {
    "_standard_gamma": _standard_gamma,
    "_sample_dirichlet": _sample_dirichlet,
    "_standard_gamma_grad": _standard_gamma_grad,
    "poisson": _poisson,
}

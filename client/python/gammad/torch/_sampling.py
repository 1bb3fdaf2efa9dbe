"""What `rsample` does, for our classes and for PyTorch's own."""

from collections.abc import Callable
from typing import Any

import torch

from . import _kernels, _operators
from ._autograd import below_autograd, in_forward_mode
from ._eager import DirichletSample, GammaSample, is_plain, plain_seed
from ._engine import is_float
from ._placement import device_of, together
from ._seeds import is_tracing

# seed_for(device, generator), as in _seeds.py.
SeedSource = Callable[[Any, Any], Any]


def _size_of(distribution: Any, sample_shape: Any) -> Any:
    """As `_extended_shape`, which takes four times as long to make a torch.Size."""
    if not len(sample_shape) and not distribution._event_shape:
        return distribution._batch_shape
    if type(sample_shape) is not torch.Size:
        sample_shape = torch.Size(sample_shape)
    return *sample_shape, *distribution._batch_shape, *distribution._event_shape


def _call(operator: Any, wants_gradient: bool, *arguments: Any) -> Any:
    # A trace or a transform may be differentiated later, from outside.
    if (
        (wants_gradient and torch.is_grad_enabled())
        or is_tracing()
        or in_forward_mode()
    ):
        # Callers change samples in place, and the derivatives need them as they were.
        return operator(*arguments).clone()
    with below_autograd():
        return operator(*arguments)


def sample_gamma(
    distribution: Any,
    sample_shape: Any,
    seed_for: SeedSource,
    generator: Any,
    log: bool = False,
    clamp: bool = True,
) -> Any:
    a, rate = distribution.concentration, distribution.rate
    size = _size_of(distribution, sample_shape)
    wanted = a.requires_grad or rate.requires_grad
    if is_plain(a, rate):
        seed = plain_seed(generator)
        if wanted and torch.is_grad_enabled():
            return GammaSample.apply((size, seed, log, clamp), a, rate)
        return _kernels.gamma(a, rate, seed, log, clamp, 0, size)
    seed = seed_for(device_of(a, rate), generator)
    a, rate = together(a, rate)
    a = a.expand(size)
    return _call(_operators.gamma, wanted, a, rate.expand_as(a), seed, log, clamp)


def sample_dirichlet(
    distribution: Any,
    sample_shape: Any,
    seed_for: SeedSource,
    generator: Any,
    log: bool = False,
    clamp: bool = True,
) -> Any:
    alpha, size = distribution.concentration, _size_of(distribution, sample_shape)
    if is_plain(alpha):
        seed = plain_seed(generator)
        if alpha.requires_grad and torch.is_grad_enabled():
            return DirichletSample.apply((size, seed, log, clamp), alpha)
        return _kernels.dirichlet(alpha, seed, log, clamp, 0, size)
    seed, alpha = seed_for(alpha.device, generator), alpha.expand(size)
    return _call(_operators.dirichlet, alpha.requires_grad, alpha, seed, log, clamp)


def sample_poisson(distribution: Any, sample_shape: Any) -> Any:
    rate, size = distribution.rate, _size_of(distribution, sample_shape)
    if is_plain(rate) and is_float(rate):
        return _kernels.poisson(rate, plain_seed(None), size)
    with torch.no_grad():
        return torch.poisson(rate.expand(size))

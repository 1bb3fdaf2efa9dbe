"""What `rsample` does, for our classes and for PyTorch's own."""

from typing import Any

import torch

from . import _operators
from ._autograd import below_autograd, in_forward_mode
from ._placement import together
from ._seeds import is_tracing


def _call(operator: Any, wants_gradient: bool, *arguments: Any) -> Any:
    # A trace or a transform may be differentiated later, from outside.
    if (
        (wants_gradient and torch.is_grad_enabled())
        or is_tracing()
        or in_forward_mode()
    ):
        # Callers change samples in place, and the derivatives need them as they were.
        return operator(*arguments).clone()
    # This saves a small draw a third of its time.
    with below_autograd():
        return operator(*arguments)


def sample_gamma(
    distribution: Any,
    sample_shape: Any,
    seed: Any,
    log: bool = False,
    clamp: bool = True,
) -> Any:
    a, rate = together(distribution.concentration, distribution.rate)
    a = a.expand(distribution._extended_shape(sample_shape))
    rate = rate.expand_as(a)
    wanted = a.requires_grad or rate.requires_grad
    return _call(_operators.gamma, wanted, a, rate, seed, log, clamp)


def sample_dirichlet(
    distribution: Any,
    sample_shape: Any,
    seed: Any,
    log: bool = False,
    clamp: bool = True,
) -> Any:
    size = distribution._extended_shape(sample_shape)
    alpha = distribution.concentration.expand(size)
    return _call(_operators.dirichlet, alpha.requires_grad, alpha, seed, log, clamp)

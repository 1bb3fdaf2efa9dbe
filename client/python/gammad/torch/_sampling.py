"""What `rsample` does, for our classes and for PyTorch's own."""

from typing import Any

from .._client import Client
from . import _operators, _served
from ._autograd import in_forward_mode
from ._seeds import is_tracing


def _free_to_change(x: Any) -> Any:
    """Callers change samples in place, and the derivatives need them as they were."""
    # A trace or a transform may be differentiated later, from outside.
    watched = x.requires_grad or is_tracing() or in_forward_mode()
    return x.clone() if watched else x


def _expanded(distribution: Any, sample_shape: Any) -> tuple[Any, Any]:
    size = distribution._extended_shape(sample_shape)
    return distribution.concentration.expand(size), size


def sample_gamma(
    distribution: Any,
    sample_shape: Any,
    seed: Any,
    log: bool = False,
    clamp: bool = True,
    client: Client | None = None,
) -> Any:
    a, size = _expanded(distribution, sample_shape)
    arguments = a, distribution.rate.expand(size), seed
    if client is not None and _served.can_serve(*arguments):
        return _free_to_change(_served.gamma(*arguments, log, clamp, client))
    return _free_to_change(_operators.gamma(*arguments, log, clamp))


def sample_dirichlet(
    distribution: Any,
    sample_shape: Any,
    seed: Any,
    log: bool = False,
    clamp: bool = True,
) -> Any:
    alpha, _ = _expanded(distribution, sample_shape)
    return _free_to_change(_operators.dirichlet(alpha, seed, log, clamp))

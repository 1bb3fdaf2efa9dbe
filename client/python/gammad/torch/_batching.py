"""The operators under torch.vmap. Each rule makes the batch the first dimension."""

from collections.abc import Sequence
from typing import Any

import torch

Axes = Sequence[int | None]


def _aligned(size: int, axes: Axes, tensors: Sequence[Any]) -> list[Any]:
    """With the batch first, and the other dimensions ready to broadcast."""
    moved = [
        tensor.expand(size, *tensor.shape) if axis is None else tensor.movedim(axis, 0)
        for tensor, axis in zip(tensors, axes, strict=False)
    ]
    rank = max(tensor.dim() for tensor in moved)
    return [t[(slice(None), *[None] * (rank - t.dim()))] for t in moved]


def _split(arguments: Sequence[Any]) -> tuple[Sequence[Any], Sequence[Any]]:
    count = sum(isinstance(value, torch.Tensor) for value in arguments)
    return arguments[:count], arguments[count:]


def of_a_function(operator: Any, info: Any, axes: Axes, *arguments: Any) -> Any:
    tensors, options = _split(arguments)
    return operator(*_aligned(info.batch_size, axes, tensors), *options), 0


def of_a_sampler(operator: Any, info: Any, axes: Axes, *arguments: Any) -> Any:
    (*parameters, seed), (log, clamp, *rest) = _split(arguments)
    seed_axis, same = axes[len(parameters)], 2 * (rest[0] if rest else 0)
    if seed_axis is None:
        same += 1
    else:
        # randomness="different". One draw from the first seed serves the whole batch.
        # The sum is for a batch of none.
        seed = seed.movedim(seed_axis, 0)[:1].sum(0)
    aligned = _aligned(info.batch_size, axes, parameters)
    return operator(*aligned, seed, log, clamp, same), 0

"""Keeps the clamp's floor from moving a mean or a gradient by more than rounding.

The floor is a dtype's smallest normal number. In f16 that is 6e-5, which can outweigh a
mean. But below 1.5e-5 the gradient of a sample's log overflows. So there the floor is
lowered, and only as far as it must be.
"""

from typing import Any

import torch

_LIMITS = torch.finfo(torch.float16)
_LEAST = _LIMITS.tiny * _LIMITS.eps


def of_f16_gammas(a: Any, rate: Any) -> Any:
    # A floor f adds at most (f rate)^(a + 1) / a of the mean to it, and some 16 times
    # that to its gradient.
    a = a.float()
    floor = (a * (_LIMITS.eps / 16)).pow((a + 1).reciprocal()) / rate
    return floor.nan_to_num().clamp(_LEAST, _LIMITS.tiny).half()


def of_f16_shares(alpha: Any) -> Any:
    """Near 0, a share is like a gamma whose rate is the row's sum."""
    return of_f16_gammas(alpha, alpha.sum(-1, True, dtype=torch.float32).clamp(min=1))


def for_slopes(a: Any, dtype: Any) -> Any:
    """The concentrations at which to take the slopes of clamped samples.

    A slope at the floor grows as 1 / a. Below this bound no sample leaves the floor.
    """
    return a.clamp(min=1e-150 if dtype == torch.float64 else 1e-20)


def held_still(vector: Any, x: Any) -> Any:
    """0 for the samples whose floor could go no lower. Its slope would be a bias."""
    return torch.where(x <= _LEAST, 0, vector)

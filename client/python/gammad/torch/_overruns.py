"""Keeps apart the calls of XPU kernels that use more random words than they reserve.

PyTorch's own kernel makes the samples. Its generator then skips all that it can have
used, so the next draw does not use those words again.
"""

from typing import Any

import torch

from ._seeds import is_capturing

# They overrun only in f64.
OPERATORS = "cauchy_", "log_normal_", "geometric_"
# Far more than a sample takes. An offset is a multiple of 4.
_WORDS_FOR_A_SAMPLE = 1024


def _default_generator(device: Any) -> Any:
    return getattr(torch, device.type).default_generators[device.index]


def skip_past(samples: Any, arguments: tuple[Any, ...]) -> None:
    """For a call of one of the operators, with these arguments."""
    if samples.dtype == torch.float64 and not is_capturing(samples.device):
        given = [value for value in arguments if isinstance(value, torch.Generator)]
        generator = given[0] if given else _default_generator(samples.device)
        words = _WORDS_FOR_A_SAMPLE * samples.numel()
        generator.set_offset(generator.get_offset() + words)

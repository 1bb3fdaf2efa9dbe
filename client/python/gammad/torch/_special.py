"""gammad.special's CDF and quantile, for tensors that need a gradient."""

from typing import Any

import torch

from .._arguments import DTYPES, Options, dtype_code
from ._tails import in_float64


def evaluate(name: str, arguments: dict[str, Any], options: Options) -> Any:
    """The values that the function gives without a gradient, as a tensor with one."""
    for option in "out", "queue":
        if options.get(option) is not None:
            raise ValueError(
                f"{name} takes no {option} if an argument needs a gradient"
            )
    dtype = getattr(torch, list(DTYPES)[dtype_code(options.get("dtype"))])
    if not dtype.is_floating_point:
        raise ValueError(f"dtype is {dtype}; it must be floating point")
    log, device = bool(options.get("log")), options.get("device")
    return in_float64(name, arguments, log, device).to(dtype)

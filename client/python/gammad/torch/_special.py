"""gammad.special's CDF and quantile, for tensors that need a gradient."""

from typing import Any

import torch

from .._arguments import DTYPES, Options, dtype_code, numbers
from . import _operators

_OPERATORS = {"gamma_cdf": _operators.tail, "gamma_quantile": _operators.tail_quantile}


def _as_float64(name: str, value: Any, device: Any) -> Any:
    if not torch.is_tensor(value):
        return torch.tensor(numbers(name, value).copy(), device=device)
    if value.is_complex():
        raise ValueError(
            f"{name} has the type {value.dtype}; it must hold real numbers"
        )
    return value.to(device, torch.float64)


def evaluate(name: str, arguments: dict[str, Any], options: Options) -> Any:
    """The values that the function gives without a gradient, as a tensor with one."""
    for option in "out", "queue":
        if options.get(option) is not None:
            raise ValueError(
                f"{name} takes no {option} if an argument needs a gradient"
            )
    if "scale" in arguments and "rate" in arguments:
        raise ValueError("give scale or rate, and not both")
    dtype = getattr(torch, list(DTYPES)[dtype_code(options.get("dtype"))])
    if not dtype.is_floating_point:
        raise ValueError(f"dtype is {dtype}; it must be floating point")
    devices = [value.device for value in arguments.values() if torch.is_tensor(value)]
    device = options.get("device") or max(devices, key=lambda d: d.type != "cpu")
    given = {"scale": 1, "upper": 0, **arguments}
    tensors = {key: _as_float64(key, value, device) for key, value in given.items()}
    result = _OPERATORS[name](
        tensors["x" if name == "gamma_cdf" else "p"],
        tensors["shape"],
        1 / tensors["rate"] if "rate" in tensors else tensors["scale"],
        tensors["upper"].detach(),
        bool(options.get("log")),
    )
    return result.to(dtype)

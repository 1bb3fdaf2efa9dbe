"""Gamma's CDF and quantile for tensors, as functions and as a Gamma's methods."""

from typing import Any

import torch

from .._arguments import numbers
from . import _operators
from ._placement import device_of, together

_OPERATORS = {"gamma_cdf": _operators.tail, "gamma_quantile": _operators.tail_quantile}


def _as_float64(name: str, value: Any, device: Any) -> Any:
    if isinstance(value, int | float):
        # A copy from the host would wait for a GPU.
        return torch.full((), value, dtype=torch.float64, device=device)
    if not torch.is_tensor(value):
        return torch.tensor(numbers(name, value).copy(), device=device)
    if value.is_complex():
        raise ValueError(
            f"{name} has the type {value.dtype}; it must hold real numbers"
        )
    return value.to(device, torch.float64)


def in_float64(name: str, arguments: dict[str, Any], log: bool, device: Any) -> Any:
    """With no device, it runs on that of the tensors."""
    if "scale" in arguments and "rate" in arguments:
        raise ValueError("give scale or rate, and not both")
    if device is None and (
        own := [x for x in arguments.values() if torch.is_tensor(x)]
    ):
        device = device_of(*own)
    given = {"scale": 1, "upper": 0, **arguments}
    tensors = {key: _as_float64(key, value, device) for key, value in given.items()}
    return _OPERATORS[name](
        tensors["x" if name == "gamma_cdf" else "p"],
        tensors["shape"],
        1 / tensors["rate"] if "rate" in tensors else tensors["scale"],
        tensors["upper"].detach(),
        log,
    )


def _dtype_of(values: list[Any]) -> Any:
    """As in PyTorch's arithmetic, a lone number gives way to a tensor that has axes."""
    floats = [x for x in values if torch.is_tensor(x) and x.is_floating_point()]
    deciding = [x for x in floats if x.dim()] or floats
    dtype = deciding[0].dtype if deciding else torch.get_default_dtype()
    for tensor in deciding[1:]:
        dtype = torch.promote_types(dtype, tensor.dtype)
    return dtype


def _evaluate(name: str, upper: Any, log: bool, **named: Any) -> Any:
    given = {key: value for key, value in named.items() if value is not None}
    result = in_float64(name, {**given, "upper": upper}, bool(log), None)
    return result.to(_dtype_of(list(given.values())))


def gamma_cdf(
    x: Any,
    shape: Any,
    *,
    scale: Any = None,
    rate: Any = None,
    upper: Any = False,
    log: bool = False,
) -> Any:
    """The probability below x, or above it with `upper`. `log` gives its logarithm."""
    return _evaluate("gamma_cdf", upper, log, x=x, shape=shape, scale=scale, rate=rate)


def gamma_quantile(
    p: Any,
    shape: Any,
    *,
    scale: Any = None,
    rate: Any = None,
    upper: Any = False,
    log: bool = False,
) -> Any:
    """The inverse of `gamma_cdf`. With `log`, p is a probability's logarithm."""
    named = {"p": p, "shape": shape, "scale": scale, "rate": rate}
    return _evaluate("gamma_quantile", upper, log, **named)


def _with_parameters(gamma: Any, value: Any) -> tuple[Any, ...]:
    """As in PyTorch's arithmetic, a lone number takes the parameters' type."""
    a, rate = gamma.concentration, gamma.rate
    if not isinstance(value, torch.Tensor) or value.dim() < min(a.dim(), 1):
        dtype = torch.promote_types(a.dtype, rate.dtype)
        value = torch.as_tensor(
            value, dtype=dtype, device=getattr(value, "device", "cpu")
        )
    return together(value, a, rate)


def cdf(self: Any, value: Any, *, upper: Any = False, log: bool = False) -> Any:
    """P(X <= value), or P(X > value) with `upper`. `log` gives its logarithm.

    It has gradients by the value and by both parameters.
    """
    if self._validate_args:
        self._validate_sample(value)
    if upper is False and not log:
        return _operators.gamma_cdf(*_with_parameters(self, value))
    return gamma_cdf(value, self.concentration, rate=self.rate, upper=upper, log=log)


def icdf(self: Any, value: Any, *, upper: Any = False, log: bool = False) -> Any:
    """The inverse of `cdf`, with the same gradients. A bad probability gives NaN."""
    if upper is False and not log:
        return _operators.gamma_quantile(*_with_parameters(self, value))
    a, rate = self.concentration, self.rate
    return gamma_quantile(value, a, rate=rate, upper=upper, log=log)

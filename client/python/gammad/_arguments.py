"""From arguments in NumPy's habits to what the C++ client takes."""

import math
import operator
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core

Size = int | float | Sequence[int] | None
Arrays = dict[str, NDArray[np.float64]]
# By name. None is a parameter that the caller has left out.
Parameters = dict[str, ArrayLike | None]

# In the order of the C++ client's. NumPy has no bfloat16, so its bits come as uint16.
_DTYPES = {"float64": "f64", "float32": "f32", "float16": "f16", "bfloat16": "bf16"}


class Options(TypedDict, total=False):
    """What every request may say beside its parameters and its size."""

    seed: int | None
    stream: int
    offset: int
    dtype: DTypeLike | None
    log: bool
    devices: str | Sequence[str]


def whole(name: str, value: Any) -> int:
    """An unsigned 64-bit integer, which may be written as 1e9."""
    exact = isinstance(value, float) and value.is_integer() and value <= 2**53
    try:
        number = int(value) if exact else operator.index(value)
    except TypeError:
        number = -1
    if not 0 <= number < 2**64:
        raise ValueError(
            f"{name} is {value!r}; it must be a whole number from 0 to 2^64 - 1"
        )
    return number


def dtype_of(dtype: Any) -> tuple[int, np.dtype[Any]]:
    for code, (name, short) in enumerate(_DTYPES.items()):
        if isinstance(dtype, str) and dtype in (name, short):
            return code, np.dtype(np.uint16 if short == "bf16" else name)
    found = np.dtype(dtype)
    if found.name not in _DTYPES or not found.isnative:
        raise ValueError(f"dtype is {found}; it must be one of {', '.join(_DTYPES)}")
    return list(_DTYPES).index(found.name), found


def is_bfloat16(dtype: Any) -> bool:
    """Whether an array or a `dtype` argument has this type, in any library's spelling.

    NumPy saves ml_dtypes' and JAX's bfloat16 as two opaque bytes, and loads it so.
    """
    if str(dtype) in ("bfloat16", "bf16", "torch.bfloat16"):
        return True
    try:
        found = np.dtype(dtype)
    except TypeError:
        return False
    return found.name == "bfloat16" or (found.name == "void16" and not found.names)


def widen_bfloat16(array: NDArray[Any]) -> NDArray[np.float32]:
    """The values of an array whose elements are the two bytes of a bfloat16."""
    bits = array if array.dtype.kind == "u" else array.view(np.uint16)
    wide = bits.astype(np.uint32)
    wide <<= np.uint32(16)
    return wide.view(np.float32)


def numbers(name: str, value: Any) -> NDArray[np.float64]:
    # A tensor may carry a gradient, or have a type that NumPy lacks.
    if hasattr(value, "detach") and not value.is_complex():
        value = value.detach().double()
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked elements; fill them in")
    array = np.asarray(value)
    if array.dtype.kind == "V" and is_bfloat16(array.dtype):
        array = widen_bfloat16(array)
    if value is None or array.dtype.kind not in "biufO":
        raise ValueError(
            f"{name} has the type {array.dtype}; it must hold real numbers"
        )
    return array.astype(np.float64, copy=False)


def _parameter(name: str, value: Any) -> NDArray[np.float64]:
    array = numbers(name, value)
    # As the bits of a bfloat16, anything smaller would be below 1e-28.
    if str(getattr(value, "dtype", "")) == "uint16" and array.max(initial=0) >= 4096:
        warnings.warn(
            f"{name} is uint16, and is read as whole numbers. If it holds the bits of "
            'bfloat16 values, pass its .view("V2"); if not, its .astype(float)',
            stacklevel=2,
        )
    return array


@dataclass(frozen=True)
class Call:
    request: _core.Request
    arrays: Arrays
    dimensions: tuple[int, ...]
    dtype: np.dtype[Any]

    def own_arrays(self) -> Arrays:
        """Copies, for a call that goes on while the caller may change its arrays."""
        return {name: array.copy() for name, array in self.arrays.items()}


def _dimensions(size: Any, arrays: list[NDArray[np.float64]]) -> tuple[int, ...]:
    together = np.broadcast_shapes(*(array.shape for array in arrays))
    if size is None:
        return together
    wanted = tuple(whole("size", n) for n in (size if np.ndim(size) else [size]))
    if together and np.broadcast_shapes(wanted, together) != wanted:
        raise ValueError(
            f"size is {wanted}, but the parameters have the shape {together}"
        )
    return wanted


def prepare(
    distribution: str, parameters: Parameters, size: Size, options: Options
) -> Call:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    arrays = {
        name: _parameter(name, value)
        for name, value in parameters.items()
        if value is not None
    }
    dimensions = _dimensions(size, list(arrays.values()))
    scalars = {name: a.item() for name, a in arrays.items() if a.size == 1}
    flat = {
        name: np.require(np.broadcast_to(array, dimensions).ravel(), requirements="A")
        for name, array in arrays.items()
        if name not in scalars
    }
    code, dtype = dtype_of(options.get("dtype"))
    seed, devices = options.get("seed"), options.get("devices", [])
    request = _core.Request(
        distribution,
        list(scalars.items()),
        whole("size", math.prod(dimensions)),
        None if seed is None else whole("seed", seed),
        whole("stream", options.get("stream", 0)),
        whole("offset", options.get("offset", 0)),
        code,
        bool(options.get("log")),
        devices.split(",") if isinstance(devices, str) else list(devices),
    )
    return Call(request, flat, dimensions, dtype)


def scalars_of(parameters: Parameters) -> dict[str, float]:
    """Those that are given, for a call that takes one value of each."""
    arrays = {
        name: _parameter(name, value)
        for name, value in parameters.items()
        if value is not None
    }
    for name, array in arrays.items():
        if array.size != 1:
            raise ValueError(f"{name} has {array.size} values; a summary takes one")
    return {name: array.item() for name, array in arrays.items()}


def scalar_request(
    distribution: str, parameters: Parameters, size: int | float, options: Options
) -> _core.Request:
    return prepare(distribution, dict(scalars_of(parameters)), size, options).request

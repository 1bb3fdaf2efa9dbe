"""From arguments in NumPy's habits to what the C++ library takes."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core

Size = int | float | Sequence[int] | None
Dimensions = tuple[int, ...]
# A value or None for each of a distribution's `names_of`.
Values = tuple[Any, ...]
Operand = float | _core.View

# In the order of the C++ library's. NumPy has no bfloat16, so its bits come as uint16.
DTYPES = {
    "float64": "f64",
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "int64": "i64",
}
_CODES = {name: code for code, names in enumerate(DTYPES.items()) for name in names}


class Options(TypedDict, total=False):
    """What a draw may say beside its parameters and its size."""

    dtype: DTypeLike | None
    log: bool
    out: Any
    component: int | None  # Of each Dirichlet row, the only one to deliver.
    # A client's. Calls with one seed and stream share their random bits.
    seed: int | None
    stream: int
    offset: int
    devices: str | Sequence[str]
    # For work in this process.
    device: Any
    queue: Any
    checked: bool | None
    device_seed: Any
    device_offset: Any
    floor: float | None  # Smaller samples are raised to it.


OF_A_CLIENT = frozenset({"seed", "stream", "offset", "devices"})
IN_PROCESS = frozenset(
    {"device", "queue", "checked", "device_seed", "device_offset", "floor"}
)
OF_ANY_CALL = frozenset({"dtype", "log", "component"})


class DtypeError(ValueError, TypeError):
    """Bad input is a ValueError here, and NumPy makes this one a TypeError."""


def allow_only(options: Options, allowed: frozenset[str]) -> None:
    for name in options.keys() - allowed:
        why = "; a generator has its own" if name in OF_A_CLIENT - {"devices"} else ""
        raise TypeError(f"unexpected keyword argument {name!r}{why}")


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


def dtype_name(dtype: Any) -> str:
    """As NumPy spells it, from any library's spelling."""
    if isinstance(dtype, str) and dtype in _CODES:
        return list(DTYPES)[_CODES[dtype]]
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    found: np.dtype[Any] = np.dtype(dtype)
    return found.name if found.isnative else found.str


def dtype_code(dtype: Any) -> int:
    if dtype is None:
        return 0
    if (name := dtype_name(dtype)) not in DTYPES:
        raise DtypeError(f"dtype is {name}; it must be one of {', '.join(DTYPES)}")
    return _CODES[name]


def numpy_dtype(dtype: Any) -> np.dtype[Any]:
    """Of the NumPy array that holds samples of this valid dtype."""
    name = dtype_name(dtype)
    if name != "bfloat16":
        return np.dtype(name)
    by_name = isinstance(dtype, str) or type(dtype).__module__ == "torch"
    return np.dtype(np.uint16 if by_name else dtype)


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


def _real_array(name: str, value: Any) -> NDArray[Any]:
    """With no copy, if it can. Its kind is "V" if it holds bfloat16."""
    # A tensor may carry a gradient, or have a type that NumPy lacks.
    if hasattr(value, "detach") and not value.is_complex():
        value = value.detach().resolve_neg()
        if is_bfloat16(value.dtype):
            import torch

            value = value.view(torch.int16).numpy().view("V2")
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked elements; fill them in")
    array = np.asarray(value)
    if value is None or not (array.dtype.kind in "biufO" or is_bfloat16(array.dtype)):
        raise ValueError(
            f"{name} has the type {array.dtype}; it must hold real numbers"
        )
    return array


def numbers(name: str, value: Any) -> NDArray[np.float64]:
    array = _real_array(name, value)
    if array.dtype.kind == "V":
        array = widen_bfloat16(array)
    return array.astype(np.float64, copy=False)


def host_array(name: str, value: Any) -> NDArray[Any]:
    """A parameter as an array of some float dtype. Nothing broadcast is expanded."""
    array = _real_array(name, value)
    if array.dtype.kind == "V" or (array.dtype.char in "dfe" and array.dtype.isnative):
        return array
    distinct = array[(*(slice(None if step else 1) for step in array.strides), ...)]
    # As the bits of a bfloat16, anything smaller would be below 1e-28.
    if array.dtype == np.uint16 and distinct.max(initial=0) >= 4096:
        raise ValueError(
            f"{name} is uint16, which could be whole numbers or the bits of bfloat16 "
            'values; pass its .astype(float) for the first, or its .view("V2")'
        )
    return np.broadcast_to(distinct.astype(np.float64), array.shape)


def host_view(array: NDArray[Any]) -> _core.View:
    if array.dtype.kind == "f":
        return _core.host_view(array, "dfe".index(array.dtype.char))
    if array.dtype.kind == "i":
        return _core.host_view(array, _CODES["i64"])
    return _core.host_view(array.view(np.uint16), _CODES["bf16"])


def is_one_number(distribution: str, name: str, array: NDArray[Any]) -> bool:
    """An array of one value counts as a number, unless only an array may hold it."""
    if array.size != 1 or has_rows(distribution):
        return False
    return array.ndim == 0 or name != "shape" or numbers(name, array).item() != 0


def host_operand(distribution: str, name: str, array: NDArray[Any]) -> Operand:
    if is_one_number(distribution, name, array):
        return float(numbers(name, array).item())
    return host_view(array)


_describe = functools.cache(_core.describe)


def names_of(distribution: str) -> list[str]:
    return _describe(distribution)[1]


def has_rows(distribution: str) -> bool:
    return _describe(distribution)[0] == "rows"


def has_counts(distribution: str) -> bool:
    return _describe(distribution)[0] == "counts"


def settle_dtype(distribution: str, options: Options) -> None:
    """Unless it is named, it is that of `out`, or else the distribution's default."""
    if options.get("dtype") is not None:
        return
    if (out := options.get("out")) is not None:
        options["dtype"] = out.dtype
    elif has_counts(distribution):
        options["dtype"] = "int64"


def take_parameters(distribution: str, options: Any, **named: Any) -> dict[str, Any]:
    """Moves a distribution's parameters out of a call's keyword arguments."""
    named.update(
        (key, options.pop(key)) for key in names_of(distribution) if key in options
    )
    return {name: value for name, value in named.items() if value is not None}


def given(distribution: str, values: Values) -> dict[str, Any]:
    """The parameters that the caller has not left out, by name."""
    named = zip(names_of(distribution), values, strict=True)
    return {name: value for name, value in named if value is not None}


def dimensions_for(size: Any, shapes: Sequence[Dimensions]) -> Dimensions:
    """Of the result, for parameters of those dimensions."""
    together = np.broadcast_shapes(*shapes) if any(shapes) else ()
    if size is None:
        return together
    listed = type(size) is not int and np.ndim(size)
    wanted = tuple(whole("size", n) for n in (size if listed else [size]))
    if together and np.broadcast_shapes(wanted, together) != wanted:
        raise ValueError(
            f"size is {wanted}, but the parameters have the shape {together}"
        )
    if max(wanted, default=0) > 2**56:
        raise ValueError(f"size is {size}; a stream has at most 2^56 samples")
    return wanted


def layout_for(
    distribution: str, size: Any, shapes: Sequence[Dimensions], options: Options
) -> tuple[Dimensions, Dimensions]:
    """The dimensions of the samples, and of the result, which adds those of a row."""
    row: Dimensions = ()
    if has_rows(distribution) and shapes:
        if not shapes[0]:
            raise ValueError("alpha is one number; it must have one for each component")
        if options.get("component") is None:
            row = shapes[0][-1:]
        shapes = [shapes[0][:-1]]
    if size is None and (out := options.get("out")) is not None:
        size = tuple(out.shape)[: len(out.shape) - len(row)]
    dimensions = dimensions_for(size, shapes)
    return dimensions, dimensions + row


def request_for(
    distribution: str,
    operands: Mapping[str, Operand],
    dimensions: Dimensions,
    options: Options,
) -> _core.Request:
    seed, devices = options.get("seed"), options.get("devices", [])
    request = _core.Request(
        distribution,
        dict(operands),
        dimensions,
        None if seed is None else whole("seed", seed),
        whole("stream", options.get("stream", 0)),
        whole("offset", options.get("offset", 0)),
        dtype_code(options.get("dtype")),
        bool(options.get("log")),
        devices.split(",") if isinstance(devices, str) else list(devices),
    )
    request.floor = options.get("floor")
    if (component := options.get("component")) is not None:
        request.choose(min(whole("component", component), 2**32 - 1))
    return request


def summary_request(
    distribution: str, parameters: Mapping[str, Any], size: Any, options: Options
) -> _core.Request:
    """For a call that takes one value, or one row, of each parameter."""
    operands: dict[str, Operand] = {}
    for name, value in parameters.items():
        array = host_array(name, value)
        if has_rows(distribution) and array.ndim == 1:
            operands[name] = host_view(array)
        elif has_rows(distribution):
            raise ValueError(
                f"{name} has the shape {array.shape}; a summary takes one row"
            )
        elif array.size != 1:
            raise ValueError(f"{name} has {array.size} values; a summary takes one")
        else:
            operands[name] = numbers(name, array).item()
    if size is None or np.size(size) != 1:
        raise ValueError(
            f"size is {size!r}; a summary is of all its samples, so its size is one "
            "number"
        )
    dimensions = dimensions_for(size, [])
    settle_dtype(distribution, options)
    return request_for(distribution, operands, dimensions, options)

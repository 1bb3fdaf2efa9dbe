"""The rarer kinds of arrays and dtypes, for arguments.cc, which reads all others."""

import functools
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, TypedDict, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core

Size = int | float | Sequence[int] | None
Dimensions = tuple[int, ...]
Declared = TypeVar("Declared", bound=Callable[..., Any])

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
    component: int | None  # Of each row, the only one to deliver.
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
    at: Any  # A Sequence's indices.


class DtypeError(ValueError, TypeError):
    """Bad input is a ValueError here, and NumPy makes this one a TypeError."""


def native(
    name: str, detour: Callable[..., Any] | None = None
) -> Callable[[Declared], Declared]:
    """Has the C++ library serve a declaration, as this distribution or function.

    The body runs only for a call whose arguments do not fit. native.cc has the rest.
    """

    def serve(declared: Any) -> Any:
        code = declared.__code__
        names = tuple(n for n in code.co_varnames[: code.co_argcount] if n != "self")
        defaults = zip(names[::-1], (declared.__defaults__ or ())[::-1], strict=False)
        served = _core.native(declared, name, names, dict(defaults), detour)
        # The manual is made with only the types of _core, which serve nothing.
        return functools.wraps(declared)(served) if served else declared

    return serve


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


def result_type(dtype: Any) -> tuple[int, np.dtype[Any]]:
    """Its code, and the dtype of the NumPy array that holds such samples."""
    code = dtype_code(dtype)
    if (name := dtype_name(dtype)) != "bfloat16":
        return code, np.dtype(name)
    by_name = isinstance(dtype, str) or type(dtype).__module__ == "torch"
    return code, np.dtype(np.uint16 if by_name else dtype)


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


def _distinct(array: NDArray[Any]) -> NDArray[Any]:
    """Without what broadcasting repeats."""
    return array[(*(slice(None if step else 1) for step in array.strides), ...)]


def host_array(name: str, value: Any) -> NDArray[Any]:
    """A parameter as an array of some float dtype. Nothing broadcast is expanded."""
    array = _real_array(name, value)
    if array.dtype.kind == "V" or (array.dtype.char in "dfe" and array.dtype.isnative):
        return array
    distinct = _distinct(array)
    # As the bits of a bfloat16, anything smaller would be below 1e-28.
    if array.dtype == np.uint16 and distinct.max(initial=0) >= 4096:
        raise ValueError(
            f"{name} is uint16, which could be whole numbers or the bits of bfloat16 "
            'values; pass its .astype(float) for the first, or its .view("V2")'
        )
    return np.broadcast_to(distinct.astype(np.float64), array.shape)


def host_copy(name: str, value: Any) -> NDArray[Any]:
    """The same, for a call that goes on while the caller may change its arrays."""
    array = host_array(name, value)
    return np.broadcast_to(_distinct(array).copy(), array.shape)


_describe = functools.cache(_core.describe)


def names_of(distribution: str) -> list[str]:
    return _describe(distribution)[1]


def has_rows(distribution: str) -> bool:
    return _describe(distribution)[0].startswith("rows")


def has_counts(distribution: str) -> bool:
    return _describe(distribution)[0].endswith("counts")


def take_parameters(distribution: str, options: Any, **named: Any) -> dict[str, Any]:
    """Moves a distribution's parameters out of a call's keyword arguments."""
    named.update(
        (key, options.pop(key)) for key in names_of(distribution) if key in options
    )
    return {name: value for name, value in named.items() if value is not None}


def refuse_rounding(name: str, value: Any) -> None:
    """Raises for an integer that no f64 holds."""
    given = np.asarray(value, object if isinstance(value, list | tuple) else None)
    if given.dtype.kind not in "iuO":
        return
    large = given.flat if given.dtype.kind == "O" else given[given > 2**53].tolist()
    for number in large:
        if isinstance(number, Integral) and float(number) != int(number):
            raise ValueError(f"{name} is {number}, which no f64 holds")


def host_indices(at: Any) -> NDArray[Any]:
    """As 64-bit integers that lie side by side."""
    given = np.asarray(at)
    if isinstance(at, np.ma.MaskedArray) and np.ma.getmaskarray(at).any():
        raise ValueError("at has masked elements")
    if given.dtype.kind not in "iu" and given.size != 0:
        raise ValueError(f"at has the type {given.dtype}; it must hold integers")
    dtype = np.uint64 if given.dtype.kind == "u" else np.int64
    return np.require(given, dtype, ("C", "A", "E"))

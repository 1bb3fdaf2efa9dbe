"""The engine in this process, on the arrays of any library."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._arguments import DTYPES, Dimensions, Options, dtype_name, host_indices, numbers
from ._libraries import (
    CPU,
    Place,
    is_on_a_device,
    library_of,
    place_for,
    queue_for,
    refuse_gradient,
)


class Arrays:
    """The arrays of one call of draw.cc, which must all be on one device."""

    def __init__(self, place: Place, out: Any) -> None:
        self._place, self._out = place, out
        self.queue = place.queue
        self._used: list[Any] = []
        self._first: tuple[str, tuple[str | int, int]] | None = None

    def _view(self, name: str, array: Any) -> _core.View:
        view = self._place.view(array)
        device = self._place.device_of(array, view)
        self._first = self._first or (name, device)
        if device != self._first[1]:
            raise ValueError(f"{name} and {self._first[0]} are on different devices")
        self._used.append(array)
        return view

    def _is_own(self, value: Any) -> bool:
        on_cpu = self._place.queue[0] == CPU and library_of(value) is not None
        if not (on_cpu or is_on_a_device(value) or type(value) is type(self._out)):
            return False
        if (library_of(value) or Place) is not type(self._place):
            raise ValueError("the arrays of one call must be of one library")
        return True

    def own_view(self, name: str, value: Any, whole: bool) -> Any:
        """A parameter's view, or the parameter itself if it is the host's."""
        if not self._is_own(value):
            return value
        if "complex" in (dtype := dtype_name(value.dtype)):
            raise ValueError(f"{name} has the type {dtype}; it must hold real numbers")
        if "float" not in dtype or dtype not in DTYPES:
            given, value = value, self._place.as_float64(value)
            if whole and dtype.endswith("int64"):
                # What was rounded becomes negative, and so is refused with no wait.
                rounded = self._place.as_int64(value) != self._place.as_int64(given)
                value = value * (1 - 2 * self._place.as_float64(rounded))
        return self._view(name, value)

    def index_view(self, at: Any) -> _core.View:
        if not self._is_own(at):
            at = host_indices(at)
        elif "int" not in (dtype := dtype_name(at.dtype)):
            raise ValueError(f"at has the type {dtype}; it must hold integers")
        return self._view("at", self._place.as_int64(at))

    def copied_view(self, name: str, array: Any) -> _core.View:
        """Of a copy of a NumPy array."""
        return self._view(name, self._place.as_float64(numbers(name, array)))

    def result(self, dimensions: Dimensions, code: int) -> tuple[Any, _core.View]:
        out, dtype = self._out, list(DTYPES)[code]
        if out is None:
            out = self._place.empty(dimensions, dtype)
        elif (own := (dtype_name(out.dtype), tuple(out.shape))) != (dtype, dimensions):
            raise ValueError(
                f"out is {own[0]} {own[1]}; it must be {dtype} {dimensions}"
            )
        else:
            self._place.will_overwrite(out)
        return out, self._view("out", out)

    def word(self, name: str, array: Any) -> _core.View | None:
        if array is None:
            return None
        if (
            not self._is_own(array)
            or dtype_name(array.dtype) not in ("int64", "uint64")
            or any(extent != 1 for extent in array.shape)
        ):
            raise ValueError(f"{name} must be one 64-bit integer, on the device")
        return self._view(name, array)

    def launched(self) -> None:
        self._place.launched(self._used)


def arrays_of(parameters: dict[str, Any], options: Options) -> Arrays | None:
    """None unless a call's arrays or options say that another library's serve it.

    It also refuses a tensor that needs a gradient.
    """
    arrays = []
    for name, value in (*parameters.items(), ("at", options.get("at"))):
        if library_of(value) is not None:
            refuse_gradient(name, value)
            if is_on_a_device(value):
                arrays.append(value)
    out = options.get("out")
    if not isinstance(out, np.ndarray) and hasattr(out, "__dlpack__"):
        arrays.insert(0, out)
    place = place_for(arrays, options.get("device"), options.get("queue"))
    if place is None:
        return None
    if isinstance(out, np.ndarray):
        raise ValueError("out is a NumPy array, but the draw runs on a device")
    return Arrays(place, out)


def prepare(device: Any = "cpu", distributions: str | Sequence[str] = "gamma") -> None:
    """Loads and self-tests the kernels of these distributions on a device.

    Otherwise that happens at their first use, which then waits for it. Wrong results
    raise DataLossError.
    """
    names = [distributions] if isinstance(distributions, str) else list(distributions)
    place = None if isinstance(device, str) else place_for([], device, None)
    _core.prepare(place.queue if place else queue_for(device, None), names)


def set_num_threads(threads: int | None) -> None:
    """Limits the threads of each large draw on this process's CPU.

    None restores the default: GAMMAD_NUM_THREADS, or else OMP_NUM_THREADS, or else the
    number of CPUs that the process may run on.
    """
    _core.set_num_threads(min(_core.whole("threads", threads or 0), 2**20))

"""The engine in this process, on the arrays of any library."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._arguments import (
    DTYPES,
    Dimensions,
    Operand,
    Options,
    Size,
    dtype_code,
    dtype_name,
    host_array,
    is_one_number,
    layout_for,
    numbers,
    request_for,
    settle_dtype,
    whole,
)
from ._libraries import (
    CPU,
    Place,
    is_on_a_device,
    library_of,
    place_for,
    queue_for,
    refuse_gradient,
)
from ._on_host import draw_on_host


def find_place(parameters: dict[str, Any], options: Options) -> Place | None:
    """Where a draw's arrays or options say that it must run, if they do.

    Every draw asks this first, so it also refuses a tensor that needs a gradient.
    """
    arrays = []
    for name, value in parameters.items():
        if library_of(value) is not None:
            refuse_gradient(name, value)
            if is_on_a_device(value):
                arrays.append(value)
    out = options.get("out")
    if not isinstance(out, np.ndarray) and hasattr(out, "__dlpack__"):
        arrays.insert(0, out)
    return place_for(arrays, options.get("device"), options.get("queue"))


class _Arrays:
    """The arrays of one call, which must all be on one device."""

    def __init__(self, place: Place, like: Any) -> None:
        self._place, self._like = place, like
        self.used: list[Any] = []
        self._first: tuple[str, tuple[str | int, int]] | None = None

    def view(self, name: str, array: Any) -> _core.View:
        view = self._place.view(array)
        device = self._place.device_of(array, view)
        self._first = self._first or (name, device)
        if device != self._first[1]:
            raise ValueError(f"{name} and {self._first[0]} are on different devices")
        self.used.append(array)
        return view

    def _is_own(self, value: Any) -> bool:
        on_cpu = self._place.queue[0] == CPU and library_of(value) is not None
        if not (on_cpu or is_on_a_device(value) or type(value) is type(self._like)):
            return False
        if (library_of(value) or Place) is not type(self._place):
            raise ValueError("the arrays of one call must be of one library")
        return True

    def operand(
        self, distribution: str, name: str, value: Any
    ) -> tuple[Operand, Dimensions]:
        if isinstance(value, float):
            return value, ()
        if not self._is_own(value):
            value = host_array(name, value)
            if is_one_number(distribution, name, value):
                return numbers(name, value).item(), value.shape
            value = self._place.as_float64(numbers(name, value))
        elif "complex" in (dtype := dtype_name(value.dtype)):
            raise ValueError(f"{name} has the type {dtype}; it must hold real numbers")
        elif "float" not in dtype or dtype not in DTYPES:
            value = self._place.as_float64(value)
        view = self.view(name, value)
        return view, view.dimensions

    def word(self, name: str, array: Any) -> _core.View | None:
        if array is None:
            return None
        if (
            not self._is_own(array)
            or dtype_name(array.dtype) not in ("int64", "uint64")
            or any(extent != 1 for extent in array.shape)
        ):
            raise ValueError(f"{name} must be one 64-bit integer, on the device")
        return self.view(name, array)


def draw_in_process(
    rng: _core.Rng | None,
    place: Place | None,
    distribution: str,
    parameters: dict[str, Any],
    size: Size,
    options: Options,
) -> Any:
    """With no generator, `distribution` names a function."""
    checked = options.get("checked")
    seed, offset = options.get("device_seed"), options.get("device_offset")
    if place is None:
        if seed is not None or offset is not None:
            raise ValueError("device_seed and device_offset are for a device's arrays")

        def fill(request: _core.Request, out: _core.View) -> None:
            _core.fill(rng, request, out, (CPU, 0, 0), checked, None, None)

        return draw_on_host(distribution, parameters, size, options, fill)

    out = options.get("out")
    if isinstance(out, np.ndarray):
        raise ValueError("out is a NumPy array, but the draw runs on a device")
    arrays = _Arrays(place, out)
    found = {
        name: arrays.operand(distribution, name, value)
        for name, value in parameters.items()
    }
    settle_dtype(distribution, options)
    samples, dimensions = layout_for(
        distribution, size, [shape for _, shape in found.values()], options
    )
    dtype = list(DTYPES)[dtype_code(options.get("dtype"))]
    if out is None:
        out = place.empty(dimensions, dtype)
    elif (own := (dtype_name(out.dtype), tuple(out.shape))) != (dtype, dimensions):
        raise ValueError(f"out is {own[0]} {own[1]}; it must be {dtype} {dimensions}")
    operands = {name: operand for name, (operand, _) in found.items()}
    request = request_for(distribution, operands, samples, options)
    if out is options.get("out"):
        place.will_overwrite(out)
    _core.fill(
        rng,
        request,
        arrays.view("out", out),
        place.queue,
        checked,
        arrays.word("device_seed", seed),
        arrays.word("device_offset", offset),
    )
    place.launched(arrays.used)
    return out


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
    _core.set_num_threads(min(whole("threads", threads or 0), 2**20))

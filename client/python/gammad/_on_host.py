"""Draws into NumPy arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arguments import (
    Options,
    Size,
    host_array,
    host_operand,
    host_view,
    layout_for,
    numpy_dtype,
    request_for,
    settle_dtype,
)

Filler = Callable[[_core.Request, _core.View], object]


class HostCall:
    """A draw whose parameters are all on the host."""

    def __init__(
        self,
        distribution: str,
        parameters: dict[str, Any],
        size: Size,
        options: Options,
        copy: bool = False,
    ) -> None:
        """`copy` is for a call that goes on while the caller may change its arrays."""
        arrays = {name: host_array(name, value) for name, value in parameters.items()}
        self.arrays = {name: _copy(a) if copy else a for name, a in arrays.items()}
        settle_dtype(distribution, options)
        shapes = [array.shape for array in arrays.values()]
        samples, self.dimensions = layout_for(distribution, size, shapes, options)
        # Those of one sample.
        self.row = self.dimensions[len(samples) :]
        operands = {
            name: host_operand(distribution, name, a) for name, a in self.arrays.items()
        }
        self.request = request_for(distribution, operands, samples, options)
        self.dtype = numpy_dtype(options.get("dtype"))

    def suits(self, out: NDArray[Any]) -> bool:
        """Whether samples can be written straight to it."""
        overlaps = any(np.may_share_memory(out, a) for a in self.arrays.values())
        return bool(out.flags.carray) and not overlaps


def _copy(array: NDArray[Any]) -> NDArray[Any]:
    distinct = array[(*(slice(None if step else 1) for step in array.strides), ...)]
    return np.broadcast_to(distinct.copy(), array.shape)


def draw_on_host(
    distribution: str,
    parameters: dict[str, Any],
    size: Size,
    options: Options,
    fill: Filler,
) -> Any:
    if (out := options.get("out")) is not None and not isinstance(out, np.ndarray):
        raise TypeError(f"out is a {type(out).__name__}; it must be an array")
    call = HostCall(distribution, parameters, size, options)
    if out is not None and (out.shape, out.dtype) != (call.dimensions, call.dtype):
        raise ValueError(
            f"out is {out.dtype} {out.shape}; it must be {call.dtype} {call.dimensions}"
        )
    if out is not None and not out.flags.writeable:
        raise ValueError("out is read-only")
    if out is not None and call.suits(out):
        fill(call.request, host_view(np.asarray(out)))
        return out
    result = np.empty(call.dimensions, call.dtype)
    fill(call.request, host_view(result))
    if out is None:
        return result[()] if size is None and result.ndim == 0 else result
    out[...] = result
    return out

"""The engine on real tensors, on their own device and its current stream."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils.dlpack import to_dlpack

from .. import _core
from .._arguments import DTYPES
from .._libraries import CPU, CUDA, SYCL, Queue, view_of_tensor
from . import _routes
from ._seeds import is_capturing

# A parameter may also be a float.
Tensors = dict[str, Any]

_CODES = {
    getattr(torch, name): code for code, name in enumerate(DTYPES) if "float" in name
}


def is_float(tensor: Any) -> bool:
    """Whether the engine reads and writes its dtype."""
    return tensor.dtype in _CODES


def queue_of(device: Any) -> Queue | None:
    """The device's current queue, or None if the engine has no kernels for it."""
    kind = device.type
    if kind == "cpu":
        return CPU, 0, torch.get_num_threads()
    # ROCm's devices call themselves cuda too.
    if kind == "cuda" and not torch.version.hip:
        return CUDA, torch._C._cuda_getCurrentRawStream(device.index), device.index
    if kind == "xpu":
        return SYCL, torch.xpu.current_stream(device).sycl_queue, 0
    return None


def result_for(*tensors: Any) -> Any:
    """An empty result: of their common dtype and dimensions, on the first's device."""
    first = tensors[0]
    dtype, size = first.dtype, first.shape
    for tensor in tensors[1:]:
        if tensor.dtype != dtype:
            dtype = torch.promote_types(dtype, tensor.dtype)
        if tensor.shape != size:
            size = torch.broadcast_shapes(size, tensor.shape)
    if dtype not in _CODES:
        raise ValueError(f"the parameters are {dtype}; they must be floating point")
    return first.new_empty(size, dtype=dtype)


def _view(tensor: Any) -> _core.View:
    return _core.dlpack_view(to_dlpack(tensor))


def _operand(tensor: Any, device: Any) -> float | _core.View:
    if isinstance(tensor, float):
        return tensor
    if not is_float(tensor) or tensor.device != device:
        tensor = tensor.to(device, torch.float64)
    return _view(tensor)


def _launch(
    name: str, parameters: Tensors, out: Any, queue: Queue, **options: Any
) -> None:
    device = out.device
    operands = {key: _operand(value, device) for key, value in parameters.items()}
    options.update(out=view_of_tensor(to_dlpack(out), queue), queue=queue)
    _core.draw(None, None, name, operands, options)


def _on_the_host(value: Any) -> Any:
    return value.cpu() if torch.is_tensor(value) else value


def on_any_device(kernel: Callable[..., Any], first: Any, *rest: Any) -> Any:
    """kernel(first, *rest), on the host if the engine has nothing for the device."""
    if first.is_cpu or queue_of(first.device) is not None:
        return kernel(first, *rest)
    _routes.took_a_detour(first.device, "gammad has no kernels for it")
    host = kernel(*map(_on_the_host, (first, *rest)))
    return first.new_empty(host.shape, dtype=host.dtype).copy_(host)


def _run(
    launch: Callable[[Tensors, Any, Queue], None], tensors: Tensors, out: Any
) -> Any:
    """Calls launch(tensors, out, queue), with copies on the host if it must."""
    if out.numel() == 0:
        return out
    queue = queue_of(out.device)
    assert queue is not None
    try:
        launch(tensors, out, queue)
        _routes.ran_on(out.device)
        return out
    except _core.ServiceError as error:
        if queue[0] == CPU or isinstance(error, _core.DataLossError):
            raise
        _routes.took_a_detour(out.device, str(error))
    host = torch.empty(out.shape, dtype=out.dtype, device="cpu")
    copies = {key: _on_the_host(value) for key, value in tensors.items()}
    launch(copies, host, (CPU, 0, torch.get_num_threads()))
    return out.copy_(host)


def fill(
    name: str,
    parameters: Tensors,
    out: Any,
    seed: Any,
    log: bool,
    floor: float | None = None,
    checked: bool = False,
) -> Any:
    """Fills `out` with the first samples of a seed.

    A bad parameter gives NaN, or a ValueError if it is `checked`.
    """

    def launch(tensors: Tensors, out: Any, queue: Queue) -> None:
        if queue[0] != CPU and seed.device == out.device:
            number, word = 0, _view(seed)
        elif queue[0] != CPU and is_capturing(out.device):
            raise RuntimeError(
                f"the seed is from a generator on {seed.device}, so each replay of "
                f"this graph would give the same samples; use one on {out.device}"
            )
        else:
            number, word = seed.item() % 2**64, None
        options = {"log": log, "floor": floor, "checked": checked}
        _launch(name, tensors, out, queue, seed=number, device_seed=word, **options)

    if seed.dtype != torch.int64 or seed.dim() != 0:
        raise ValueError("seed must be an int64 tensor with no dimensions")
    return _run(launch, parameters, out)


def evaluate(
    name: str, arguments: Tensors, out: Any, log: bool = False, checked: bool = False
) -> Any:
    """Fills `out` with the values of one of gammad.special's functions."""

    def launch(tensors: Tensors, out: Any, queue: Queue) -> None:
        _launch(name, tensors, out, queue, log=log, checked=checked)

    return _run(launch, arguments, out)

"""The engine on real tensors, on their own device and its current stream."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils.dlpack import to_dlpack

from .. import _core
from .._arguments import DTYPES
from .._libraries import CPU, CUDA, HIP, SYCL, Queue, view_of_tensor
from . import _routes
from ._seeds import is_capturing

# A parameter may also be a float.
Tensors = dict[str, Any]

_HOST = torch.device("cpu")
FLOATS = frozenset(getattr(torch, name) for name in DTYPES if "float" in name)


def is_float(tensor: Any) -> bool:
    """Whether the engine reads and writes its dtype."""
    return tensor.dtype in FLOATS


def queue_of(device: Any) -> Queue | None:
    """The device's current queue, or None if the engine has no kernels for it."""
    kind = device.type
    if kind == "cpu":
        return CPU, 0, torch.get_num_threads()
    # ROCm's devices call themselves cuda too.
    if kind == "cuda":
        stream = torch._C._cuda_getCurrentRawStream(device.index)
        return HIP if torch.version.hip else CUDA, stream, device.index
    if kind == "xpu":
        return SYCL, torch.xpu.current_stream(device).sycl_queue, 0
    return None


def result_for(*tensors: Any, size: Any = None) -> Any:
    """An empty result: of their common dtype and dimensions, on the first's device.

    With `size`, they broadcast to that.
    """
    dtype = tensors[0].dtype
    for tensor in tensors[1:]:
        if tensor.dtype != dtype:
            dtype = torch.promote_types(dtype, tensor.dtype)
    if dtype not in FLOATS:
        raise ValueError(f"the parameters are {dtype}; they must be floating point")
    if size is None:
        size = tensors[0].shape
        for tensor in tensors[1:]:
            if tensor.dim() and tensor.shape != size:
                size = torch.broadcast_shapes(size, tensor.shape)
    return tensors[0].new_empty(size, dtype=dtype)


def _view(tensor: Any) -> _core.View:
    return _core.dlpack_view(to_dlpack(tensor))


def _views(parameters: Tensors, device: Any) -> dict[str, float | _core.View]:
    views = {}
    for name, value in parameters.items():
        if not isinstance(value, float):
            if value.dtype not in FLOATS or value.device != device:
                value = value.to(device, torch.float64)
            value = _view(value)
        views[name] = value
    return views


def _seed_for(seed: Any, device: Any) -> int | _core.View:
    """For a GPU. One of the GPU's own is read there, when the work runs."""
    if seed.device == device:
        return _view(seed)
    if is_capturing(device):
        raise RuntimeError(
            f"the seed is from a generator on {seed.device}, so each replay of "
            f"this graph would give the same samples; use one on {device}"
        )
    return int(seed)


def _on_the_host(value: Any) -> Any:
    return value.cpu() if torch.is_tensor(value) else value


def on_any_device(kernel: Callable[..., Any], first: Any, *rest: Any) -> Any:
    """kernel(first, *rest), on the host if the engine has nothing for the device."""
    if first.is_cpu or queue_of(first.device) is not None:
        return kernel(first, *rest)
    _routes.took_a_detour(first.device, "gammad has no kernels for it")
    host = kernel(*map(_on_the_host, (first, *rest)))
    return first.new_empty(host.shape, dtype=host.dtype).copy_(host)


def _check_seed(seed: Any) -> None:
    if seed.dtype != torch.int64 or seed.dim() != 0:
        raise ValueError("seed must be an int64 tensor with no dimensions")


def try_on_cpu(
    name: str,
    first: Any,
    tensors: Tensors,
    seed: Any,
    log: bool,
    size: Any = None,
    floored: bool = False,
    same: int = 0,
) -> Any:
    """As `result_for` and `fill`, if the CPU takes every parameter as it is, or None.

    With no seed, `name` is a function's. `size` is without the width of any rows. If
    `floored`, samples are normal numbers, unless they are f16.
    """
    if not first.is_cpu:
        return None
    if type(seed) is not int and seed is not None:
        _check_seed(seed)
        seed = seed.item()
    out = _core.try_on_cpu(name, tensors, size, seed, log, floored, same)
    if out is not None:
        _routes.ran_on(_HOST)
    return out


def fill(
    name: str,
    parameters: Tensors,
    out: Any,
    seed: Any,
    log: bool,
    floor: float | None = None,
    same: int = 0,
) -> Any:
    """Fills `out` with the first samples of a seed, with copies on the host if it must.

    The seed is a tensor or its number. A bad parameter gives NaN. The samples share
    their random bits along each dimension whose bit is set in `same`.
    """
    if is_tensor := isinstance(seed, torch.Tensor):
        _check_seed(seed)
    if out.numel() == 0:
        return out
    queue = queue_of(device := out.device)
    assert queue is not None
    own = seed
    if is_tensor:
        own = seed.item() if queue[0] == CPU else _seed_for(seed, device)
    try:
        views, view = _views(parameters, device), view_of_tensor(to_dlpack(out), queue)
        _core.launch(name, views, view, queue, own, log, floor, False, same)
        _routes.ran_on(device)
        return out
    except _core.ServiceError as error:
        if queue[0] == CPU or isinstance(error, _core.DataLossError):
            raise
        _routes.took_a_detour(device, str(error))
    host = torch.empty(out.shape, dtype=out.dtype, device="cpu")
    copies = {key: _on_the_host(value) for key, value in parameters.items()}
    views, queue = _views(copies, host.device), (CPU, 0, torch.get_num_threads())
    own = seed.item() if is_tensor else seed
    _core.launch(name, views, _view(host), queue, own, log, floor, False, same)
    return out.copy_(host)


def evaluate(name: str, arguments: Tensors, out: Any, log: bool = False) -> Any:
    """Fills `out` with the values of one of gammad.special's functions."""
    return fill(name, arguments, out, None, log)

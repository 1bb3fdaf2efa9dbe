"""Importing this replaces PyTorch's plainer CUDA kernels with its CPU ones.

Each runs as a host function, in its stream's order and on the device's memory. So it
needs no copy or wait, and joins a graph, as the real kernel would.
"""

import ctypes
import warnings
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

# Besides all that are pointwise.
OTHERS = {"any", "fill_", "masked_fill_", "sum", "where", "zero_"}

_runtime, _driver = ctypes.CDLL(None), ctypes.CDLL("libcuda.so.1")
_driver.cuTestDeviceView.restype = ctypes.c_void_p
_library = torch.library.Library("aten", "IMPL")
# A graph may call one again at any time.
_callbacks: list[Any] = []


def _view(tensor: Any) -> Any:
    """A CPU tensor over the same memory, which like a kernel does not own it."""
    if not tensor.is_cuda or tensor.numel() == 0:
        return tensor.clone() if tensor.is_cpu else _blank(tensor)
    storage = tensor.untyped_storage()
    address = _driver.cuTestDeviceView(ctypes.c_void_p(storage.data_ptr()))
    memory = (ctypes.c_char * storage.nbytes()).from_address(address)
    flat = torch.frombuffer(memory, dtype=tensor.dtype)
    return flat.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def _blank(tensor: Any) -> Any:
    return torch.ones(tensor.shape, dtype=tensor.dtype)


def _enqueue(device: Any, work: Any) -> None:
    _callbacks.append(ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: work()))
    with torch.cuda.device(device):
        stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        assert _runtime.cudaLaunchHostFunc(stream, _callbacks[-1], None) == 0


def _imitation(operator: Any) -> Any:
    def call(given: Any) -> Any:
        return operator(*given[0], **given[1])

    def kernel(*arguments: Any, **options: Any) -> Any:
        given = arguments, options
        tensors = filter(torch.is_tensor, tree_leaves(given))
        (device,) = {tensor.device for tensor in tensors if tensor.is_cuda}
        views = tree_map_only(torch.Tensor, _view, given)
        if operator._schema.is_mutable:
            _enqueue(device, lambda: call(views))
            return options.get("out", arguments[0])
        like = call(tree_map_only(torch.Tensor, _blank, given))
        result = torch.empty_like(like, device=device)
        out = _view(result)
        _enqueue(device, lambda: out.copy_(call(views)))
        return result

    return kernel


_own_copy = torch.library.get_kernel("aten::copy_", "CUDA")
_imitated_copy = _imitation(torch.ops.aten.copy_.default)


def _copy(keys: Any, to: Any, source: Any, non_blocking: bool = False) -> Any:
    if to.device == source.device:
        return _imitated_copy(to, source)
    # The copy waits with the interpreter's lock held, which host functions need.
    torch.cuda.synchronize(to.device if to.is_cuda else source.device)
    return _own_copy.call_boxed(keys, to, source, non_blocking)


def _replace_kernels() -> None:
    _library.impl("copy_", _copy, "CUDA", with_keyset=True)
    for full_name in torch._C._dispatch_get_registrations_for_dispatch_key("CUDA"):
        space, _, rest = full_name.partition("::")
        name, _, overload = rest.partition(".")
        if space == "aten":
            operator = getattr(getattr(torch.ops.aten, name), overload or "default")
            if name in OTHERS or torch.Tag.pointwise in operator.tags:
                _library.impl(operator, _imitation(operator), "CUDA")


with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered")
    _replace_kernels()

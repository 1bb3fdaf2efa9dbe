"""What differs between the libraries whose arrays live on GPUs.

DLPack gives an array's memory, but orders only the work that came before. So each
library must also say which queue is its current one, and how it makes an array. None
is imported unless the caller has handed over one of its objects, or named its device.
"""

import importlib
import importlib.util
import sys
from typing import Any

from . import _core

# The kind, handle and number of a C++ DeviceQueue.
Queue = tuple[int, int, int]
CPU, CUDA, SYCL, HIP = 0, 1, 3, 4
# The libraries call AMD's GPUs cuda too.
_DLPACK_ROCM = 10
_DLPACK_KINDS = {1: "cpu", 2: "cuda", _DLPACK_ROCM: "cuda", 13: "cuda"}


class Place:
    """A device and a queue there. This class serves arrays of any other library."""

    queue: Queue
    # What an array is told of the queue that will use it. -1 asks for no ordering.
    dlpack_stream: Any = -1

    def __init__(self, array: Any, device: Any, queue: Any) -> None:
        if queue is None or array is None:
            raise ValueError(
                "for arrays that are not CuPy's, PyTorch's or dpnp's, give out= and "
                "a CUDA or HIP stream as queue="
            )
        kind, number = array.__dlpack_device__()
        self.use_stream(kind == _DLPACK_ROCM, queue, None, number)

    def use_stream(
        self, is_hip: object, given: Any, current: int | None, device: int
    ) -> None:
        handle = (current if given is None else _cuda_handle(given)) or 0
        self.queue = (HIP if is_hip else CUDA, handle, device)
        if handle != current:
            # DLPack's number for the default stream is 0 on ROCm, and 1 on CUDA.
            self.dlpack_stream = handle if is_hip else handle or 1

    def view(self, array: Any) -> _core.View:
        return _core.dlpack_view(array.__dlpack__(stream=self.dlpack_stream))

    @staticmethod
    def is_on(array: Any, device: Any) -> bool:
        kind, number = array.__dlpack_device__()
        return _names(device, _DLPACK_KINDS.get(kind), number)

    def device_of(self, array: Any, view: _core.View) -> tuple[str | int, int]:
        """Equal for the arrays of one device, even if some are managed memory."""
        kind, number = view.device
        return _DLPACK_KINDS.get(kind, kind), number

    def empty(self, dimensions: tuple[int, ...], dtype: str) -> Any:
        raise ValueError("give out=, since gammad cannot make this library's arrays")

    def as_float64(self, array: Any) -> Any:
        """A copy on the device, of a host's array or of one that holds integers."""
        raise ValueError("each array must hold floats, and be on out's device")

    def as_int64(self, array: Any) -> Any:
        """On the device, with its elements side by side. It may be the array itself."""
        raise ValueError("an array of indices must be CuPy's, PyTorch's or dpnp's")

    def will_overwrite(self, out: Any) -> None:
        """Raises if the library forbids that."""

    def launched(self, arrays: list[Any]) -> None:
        """The queue now has work that uses these arrays."""


def _names(device: Any, kind: str | None, number: int) -> bool:
    """Whether a caller's `device` may mean this one."""
    if library_of(device) is _CuPy:
        device = f"cuda:{device.id}"
    return str(device) in (kind, f"{kind}:{number}")


def _vendors_stream(queue: Any) -> Any:
    """A generic torch.Stream as its device's own class, which alone has its handle."""
    torch: Any = sys.modules.get("torch")
    if type(queue) is not getattr(torch, "Stream", None):
        return queue
    if (kind := queue.device.type) not in ("cuda", "xpu"):
        return queue
    return getattr(torch, kind).Stream(
        stream_id=queue.stream_id,
        device_index=queue.device_index,
        device_type=queue.device_type,
    )


def _cuda_handle(stream: Any) -> int:
    stream = _vendors_stream(stream)
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int):
        raise ValueError(f"queue is {stream!r}; it must be a CUDA stream or its handle")
    return handle


class _CuPy(Place):
    def __init__(self, array: Any, device: Any, queue: Any) -> None:
        self._cupy = cupy = importlib.import_module("cupy")
        if array is not None:
            device = array.device
        elif device is None or isinstance(device, str):
            if index := (device or "").partition(":")[2]:
                device = cupy.cuda.Device(int(index))
            elif getattr(queue, "device_id", -1) >= 0:
                device = cupy.cuda.Device(queue.device_id)
            else:
                device = cupy.cuda.Device()
        if device.id < 0:
            raise ValueError(f"device is {device!r}; it must be a GPU")
        self._device = device
        with device:
            self._current = cupy.cuda.get_current_stream().ptr
        self.use_stream(cupy.cuda.runtime.is_hip, queue, self._current, device.id)

    def view(self, array: Any) -> _core.View:
        with self._device:
            return super().view(array)

    # Some versions tell DLPack that all managed memory is on device 0.
    def device_of(self, array: Any, view: _core.View) -> tuple[str | int, int]:
        return "cuda", array.device.id

    @staticmethod
    def is_on(array: Any, device: Any) -> bool:
        return _names(device, "cuda", array.device.id)

    def empty(self, dimensions: tuple[int, ...], dtype: str) -> Any:
        with self._device:
            return self._cupy.empty(dimensions, dtype)

    def as_float64(self, array: Any) -> Any:
        with self._device:
            return self._cupy.asarray(array, "float64")

    def as_int64(self, array: Any) -> Any:
        with self._device:
            return self._cupy.asarray(array, "int64", order="C")

    # CuPy gives a freed array's memory to the current stream's next one at once.
    def launched(self, arrays: list[Any]) -> None:
        if self.queue[1] != self._current:
            cuda = self._cupy.cuda
            with self._device:
                if cuda.runtime.streamIsCapturing(self.queue[1]):
                    return
                done = cuda.Event(disable_timing=True)
                cuda.runtime.eventRecord(done.ptr, self.queue[1])
                cuda.runtime.streamWaitEvent(self._current, done.ptr)


def view_of_tensor(capsule: Any, queue: Queue) -> _core.View:
    """SYCL takes PyTorch's expandable segments for memory that it cannot use."""
    view = _core.dlpack_view(capsule)
    view.trusted = queue[0] == SYCL
    return view


class _Torch(Place):
    def __init__(self, array: Any, device: Any, queue: Any) -> None:
        self._torch = torch = importlib.import_module("torch")
        if array is not None:
            device = array.device
        device = torch.device(queue.device if device is None else device)
        self._device, self._other_stream = device, None
        if device.type == "cpu":
            if queue is not None:
                raise ValueError("queue is a GPU's, but the draw runs on the CPU")
            self.queue = (CPU, 0, torch.get_num_threads())
            return
        if device.type not in ("cuda", "xpu"):
            raise ValueError(f"gammad's engine does not run on the device {device}")
        current = getattr(torch, device.type).current_stream(device)
        if device.type == "cuda":
            self.use_stream(
                torch.version.hip, queue, current.cuda_stream, current.device.index
            )
            if (handle := self.queue[1]) == current.cuda_stream:
                queue = None
            elif handle in (0, 1):
                queue = torch.cuda.default_stream(device)
            else:
                queue = torch.cuda.ExternalStream(handle, device)
        else:
            queue = current if queue is None else _vendors_stream(queue)
            self.queue = (SYCL, queue.sycl_queue, 0)
        if queue is not None and queue != current:
            self._other_stream, self._current = queue, current

    @staticmethod
    def is_on(array: Any, device: Any) -> bool:
        return str(device) in (array.device.type, str(array.device))

    def view(self, array: Any) -> _core.View:
        plain = array.detach().resolve_neg()
        if self._other_stream is not None:
            self._other_stream.wait_stream(self._current)
        return view_of_tensor(self._torch.utils.dlpack.to_dlpack(plain), self.queue)

    def empty(self, dimensions: tuple[int, ...], dtype: str) -> Any:
        torch = self._torch
        return torch.empty(dimensions, dtype=getattr(torch, dtype), device=self._device)

    def as_float64(self, array: Any) -> Any:
        torch = self._torch
        if not torch.is_tensor(array):
            array = torch.tensor(array)
        return array.to(self._device, torch.float64)

    def as_int64(self, array: Any) -> Any:
        torch = self._torch
        if not torch.is_tensor(array):
            array = torch.tensor(array.view("int64"))
        return array.to(self._device, torch.int64).contiguous()

    def will_overwrite(self, out: Any) -> None:
        if out.is_neg():
            raise ValueError("out is a negated view; it must hold its own values")
        if needs_gradient(out):
            # Autograd refuses a leaf, and else learns that the old values are gone.
            out.zero_()
        else:
            self._torch.autograd.graph.increment_version(out)

    def launched(self, arrays: list[Any]) -> None:
        for array in arrays if self._other_stream is not None else ():
            array.record_stream(self._other_stream)


class _Dpnp(Place):
    def __init__(self, array: Any, device: Any, queue: Any) -> None:
        self._dpnp = dpnp = importlib.import_module("dpnp")
        if queue is None:
            queue = getattr(device if array is None else array, "sycl_queue", None)
        if queue is None:
            queue = dpnp.get_normalized_queue_device(device=device)
        self._queue = self.dlpack_stream = queue
        self.queue = (SYCL, queue.addressof_ref(), 0)

    @staticmethod
    def is_on(array: Any, device: Any) -> bool:
        named = importlib.import_module("dpnp").get_normalized_queue_device(
            device=device
        )
        return bool(named.sycl_device == array.sycl_device)

    def empty(self, dimensions: tuple[int, ...], dtype: str) -> Any:
        return self._dpnp.empty(dimensions, dtype=dtype, sycl_queue=self._queue)

    def as_float64(self, array: Any) -> Any:
        return self._dpnp.asarray(array, dtype="float64", sycl_queue=self._queue)

    def as_int64(self, array: Any) -> Any:
        return self._dpnp.asarray(array, "int64", order="C", sycl_queue=self._queue)

    # dpnp frees memory at once, and waits only for the events that it knows of.
    def launched(self, arrays: list[Any]) -> None:
        done = self._queue.submit_barrier()
        kept = self._queue._submit_keep_args_alive(tuple(arrays), [done])
        orders = importlib.import_module("dpctl.utils").SequentialOrderManager
        orders[self._queue].add_event_pair(kept, done)


_PLACES = {"cupy": _CuPy, "torch": _Torch, "dpnp": _Dpnp, "dpctl": _Dpnp}
_known_types: dict[type, type[Place] | None] = {}


def library_of(thing: Any) -> type[Place] | None:
    """Of an array, a device or a queue."""
    kind = type(thing)
    if kind not in _known_types:
        roots = (base.__module__.partition(".")[0] for base in kind.__mro__)
        _known_types[kind] = next((_PLACES[r] for r in roots if r in _PLACES), None)
    return _known_types[kind]


def is_on_a_device(value: Any) -> bool:
    library = library_of(value)
    return library is not None and (library is not _Torch or value.device.type != "cpu")


def needs_gradient(value: Any) -> bool:
    """Whether it is a tensor that autograd is following, in either mode."""
    if not hasattr(value, "requires_grad") or library_of(value) is not _Torch:
        return False
    torch = sys.modules["torch"]
    if value.requires_grad and torch.is_grad_enabled():
        return True
    forward = torch.autograd.forward_ad
    return forward._current_level >= 0 and forward.unpack_dual(value)[1] is not None


def refuse_gradient(name: str, value: Any) -> None:
    if needs_gradient(value):
        raise ValueError(
            f"{name} needs a gradient, which this call cannot give. Pass its "
            ".detach(), or draw with the rsample of gammad.torch's distributions"
        )


def _library_for_name(device: str) -> type[Place] | None:
    kind = device.partition(":")[0]
    if kind == "cpu":
        return None
    if kind == "cuda" and importlib.util.find_spec("cupy"):
        return _CuPy
    if kind in ("cuda", "xpu") and importlib.util.find_spec("torch"):
        return _Torch
    if kind in ("gpu", "level_zero", "opencl") and importlib.util.find_spec("dpnp"):
        return _Dpnp
    raise ValueError(
        f'device is {device!r}; it must be "cpu", "cuda" with CuPy or PyTorch '
        'installed, "xpu" with PyTorch, a SYCL filter such as "level_zero:gpu" with '
        "dpnp, or one of those libraries' devices"
    )


def place_for(arrays: list[Any], device: Any, queue: Any) -> Place | None:
    """Where to run for these arrays, or None for NumPy's on the host."""
    if arrays:
        own = library_of(arrays[0]) or Place
        if device is not None and not own.is_on(arrays[0], device):
            raise ValueError(f"device is {device!r}, but the arrays are on another")
        return own(arrays[0], device, queue)
    if isinstance(device, str):
        library = _library_for_name(device)
    elif device is not None:
        library = library_of(device) or _library_for_name(repr(device))
    elif queue is not None:
        library = library_of(queue) or _library_for_name(device := "cuda")
    else:
        return None
    if library is None and queue is not None:
        raise ValueError("queue is a GPU's, but the draw runs on the CPU")
    return None if library is None else library(None, device, queue)


def _cuda_means_hip() -> bool:
    """Whether the process has imported a library that was built for ROCm."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    return bool((torch and torch.version.hip) or (cupy and cupy.cuda.runtime.is_hip))


def queue_for(device: Any, queue: Any) -> Queue:
    """For work that has no arrays. A CUDA or HIP device then needs no library."""
    name, _, index = device.partition(":") if isinstance(device, str) else ("", "", "")
    if name in ("cuda", "hip") or (device is None and isinstance(queue, int)):
        kind = HIP if name == "hip" or _cuda_means_hip() else CUDA
        return kind, 0 if queue is None else _cuda_handle(queue), int(index or -1)
    place = place_for([], device, queue)
    return (CPU, 0, 0) if place is None else place.queue

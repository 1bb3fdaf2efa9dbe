"""CUDA's driver API from Python, or HIP under CUDA's names."""

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any

_IN_HIP = {
    "cuLaunchKernel": "hipModuleLaunchKernel",
    "cuMemAlloc_v2": "hipMalloc",
    "cuStreamCreate": "hipStreamCreateWithFlags",
}


class Driver:
    def __init__(self, is_hip: bool) -> None:
        self.is_hip = is_hip
        self.library = ctypes.CDLL("libamdhip64.so" if is_hip else "libcuda.so.1")

    def call(self, name: str, *arguments: Any) -> None:
        if self.is_hip and name.startswith("cu"):
            name = _IN_HIP.get(name, "hip" + name[2:].removesuffix("_v2"))
        assert getattr(self.library, name)(*arguments) == 0, name

    @contextlib.contextmanager
    def on(self, device: int) -> Iterator[None]:
        """Makes the device the thread's."""
        self.call("cuInit", 0)
        before, context = ctypes.c_int(), ctypes.c_void_p()
        if self.is_hip:
            self.call("hipGetDevice", ctypes.byref(before))
            self.call("hipSetDevice", device)
        else:
            self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
            self.call("cuCtxPushCurrent_v2", context)
        try:
            yield
        finally:
            if self.is_hip:
                self.call("hipSetDevice", before)
            else:
                self.call("cuCtxPopCurrent_v2", None)

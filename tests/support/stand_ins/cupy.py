"""As much of CuPy as gammad uses, over whichever libcuda.so.1 is found.

If CUPY_IS_HIP is set, it is CuPy for ROCm, over libamdhip64.so.
"""

import ctypes
import os
import types
from ctypes import byref, c_int64, c_size_t, c_void_p

import numpy as np
from driver_api import Driver

_driver = Driver(is_hip="CUPY_IS_HIP" in os.environ)
driver, call = _driver.library, _driver.call


class Device:
    current = 0

    def __init__(self, id=None):
        self.id, self._entered = Device.current if id is None else id, []

    def __enter__(self):
        self._entered.append((Device.current, switch := _driver.on(self.id)))
        Device.current = self.id
        switch.__enter__()

    def __exit__(self, *error):
        Device.current, switch = self._entered.pop()
        switch.__exit__(*error)


class Stream:
    current = None

    def __init__(self, null=False):
        handle = c_void_p()
        with Device():
            if not null:
                call("cuStreamCreate", byref(handle), 1)
        self.ptr = handle.value or 0
        self.device_id = -1 if null else Device.current

    def __enter__(self):
        Stream.current = self
        return self

    def __exit__(self, *_):
        Stream.current = None


def is_capturing(stream):
    status = ctypes.c_int()
    call("cuStreamIsCapturing", c_void_p(stream), byref(status))
    return status.value != 0


# The test driver has no events, so what is done with them is only noted.
event_calls = []

cuda = types.SimpleNamespace(
    Device=Device,
    Event=lambda disable_timing: types.SimpleNamespace(ptr="event"),
    Stream=Stream,
    get_current_stream=lambda: Stream.current or Stream(null=True),
    runtime=types.SimpleNamespace(
        is_hip=_driver.is_hip,
        streamIsCapturing=is_capturing,
        eventRecord=lambda event, stream: event_calls.append(("record", stream)),
        streamWaitEvent=lambda stream, event: event_calls.append(("wait", stream)),
    ),
)


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", ctypes.POINTER(c_int64)),
        ("byte_offset", ctypes.c_uint64),
        ("manager", c_void_p * 2),
    ]


kept = []
new_capsule = ctypes.pythonapi.PyCapsule_New
new_capsule.restype = ctypes.py_object
NAME = b"dltensor"


class ndarray:
    """`like` is a NumPy array of the same layout, whose base has the same size."""

    managed = False

    def __init__(self, like, base=None):
        self._like, self.shape, self.dtype = like, like.shape, like.dtype
        self._base = base or self
        self.device = base.device if base else Device()
        self.told = []
        if base is None:
            self._address = c_void_p()
            with self.device:
                call("cuMemAlloc_v2", byref(self._address), c_size_t(like.nbytes + 1))

    def __getitem__(self, index):
        return ndarray(self._like[index], self._base)

    def __dlpack_device__(self):
        if _driver.is_hip:
            return 10, self.device.id
        # As CuPy has long numbered its managed memory.
        return (13, 0) if self._base.managed else (2, self.device.id)

    def __dlpack__(self, stream=None):
        assert not (_driver.is_hip and stream in (1, 2)), "DLPack forbids these on ROCm"
        self.told.append(stream)
        like, base = self._like, self._base
        numbers = c_int64 * like.ndim
        tensor = Tensor(
            base._address.value + like.ctypes.data - base._like.ctypes.data,
            self.__dlpack_device__(),
            like.ndim,
            ("iuf".index(like.dtype.kind), 8 * like.itemsize, 1, 0),
            numbers(*like.shape),
            numbers(*(step % 2**64 // like.itemsize for step in like.strides)),
        )
        kept.append(tensor)
        return new_capsule(byref(tensor), NAME, None)

    def _copy(self, name, *addresses):
        stream = c_void_p(cuda.get_current_stream().ptr)
        with self.device:
            call(name, *addresses, c_size_t(self._like.nbytes), stream)

    def get(self):
        host = np.empty_like(self._like)
        self._copy("cuMemcpyDtoHAsync_v2", c_void_p(host.ctypes.data), self._address)
        with self.device:
            call("cuStreamSynchronize", c_void_p(cuda.get_current_stream().ptr))
        return host


def empty(shape, dtype="float64"):
    return ndarray(np.empty(shape, dtype))


def asarray(values, dtype=None, order="C"):
    is_own = isinstance(values, ndarray)
    if is_own and values.dtype == dtype and values._like.flags[order]:
        return values
    array = ndarray(np.array(getattr(values, "_like", values), dtype, order="C"))
    kept.append(array)
    array._copy(
        "cuMemcpyHtoDAsync_v2", array._address, c_void_p(array._like.ctypes.data)
    )
    return array

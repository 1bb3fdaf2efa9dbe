"""run_ptx.py PTX COUNT: does what gpu.cu does on a GPU, with only the CUDA driver.

NVIDIA's runtime, which gpu.cu's own program needs, cannot start on the stand-in.
"""

import ctypes
import sys
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path
from typing import Any

driver = ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: Any) -> None:
    assert getattr(driver, name)(*arguments) == 0, name


def main() -> None:
    ptx, count = Path(sys.argv[1]).read_bytes(), int(sys.argv[2])
    context, module, make, out = (c_void_p() for _ in range(4))
    samples = (ctypes.c_double * count)()
    size = c_size_t(ctypes.sizeof(samples))
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", byref(module), ptx)
    call("cuModuleGetFunction", byref(make), module, b"_Z4MakePd")
    call("cuMemAlloc_v2", byref(out), size)
    grid = count // 256 + 1, 1, 1, 256, 1, 1
    call("cuLaunchKernel", make, *grid, 0, None, byref(ctypes.pointer(out)), None)
    call("cuStreamSynchronize", None)
    call("cuMemcpyDtoH_v2", samples, out, size)
    sys.stdout.buffer.write(samples)


if __name__ == "__main__":
    main()

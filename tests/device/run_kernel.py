"""run_kernel.py IMAGE COUNT: runs gpu.cu's PTX, or amd.hip's code object.

It needs only the driver. NVIDIA's runtime, which gpu.cu's own program needs, cannot
start on the stand-in.
"""

import ctypes
import sys
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path

from driver_api import Driver


def main() -> None:
    image, count = Path(sys.argv[1]).read_bytes(), int(sys.argv[2])
    driver = Driver(is_hip=image.startswith(b"\x7fELF"))
    module, make, out = (c_void_p() for _ in range(3))
    samples = (ctypes.c_double * count)()
    size = c_size_t(ctypes.sizeof(samples))
    with driver.on(0):
        driver.call("cuModuleLoadData", byref(module), image)
        driver.call("cuModuleGetFunction", byref(make), module, b"_Z4MakePd")
        driver.call("cuMemAlloc_v2", byref(out), size)
        grid = count // 256 + 1, 1, 1, 256, 1, 1
        arguments = byref(ctypes.pointer(out))
        driver.call("cuLaunchKernel", make, *grid, 0, None, arguments, None)
        driver.call("cuMemcpyDtoHAsync_v2", samples, out, size, None)
        driver.call("cuStreamSynchronize", None)
    sys.stdout.buffer.write(samples)


if __name__ == "__main__":
    main()

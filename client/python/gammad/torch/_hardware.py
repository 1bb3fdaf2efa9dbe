"""Names a device and its driver, for a report."""

import ctypes
import platform
import re
from pathlib import Path
from typing import Any

import torch

_NVIDIA_MODULE = Path("/proc/driver/nvidia/version")


def _found_in(file: Path, pattern: str) -> str | None:
    try:
        found = re.search(pattern, file.read_text())
    except OSError:
        return None
    return found[1] if found else None


def _nvidia_driver() -> str:
    release = (
        _found_in(_NVIDIA_MODULE, r"\s(\d{3,}(?:\.\d+)+)\s") or "of unknown release"
    )
    version = ctypes.c_int()
    ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    major, minor = divmod(version.value // 10, 100)
    return f"driver {release}, for CUDA {major}.{minor}"


def describe(device: Any) -> str:
    if device.type == "cpu":
        name = _found_in(Path("/proc/cpuinfo"), r"model name\s*: (.+)")
        return name or platform.machine()
    if device.type == "cuda":
        name = torch.cuda.get_device_properties(device).name
        hip = torch.version.hip
        return f"{name}, HIP {hip}" if hip else f"{name}, {_nvidia_driver()}"
    if device.type == "xpu":
        gpu = torch.xpu.get_device_properties(device)
        return f"{gpu.name}, driver {gpu.driver_version}, on {gpu.platform_name}"
    return "a device that gammad has no kernels for"

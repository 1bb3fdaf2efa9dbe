"""Compiles for AMD's GPUs, with nothing of ROCm's."""

import subprocess
from pathlib import Path

from harness import built

FOR_AMD = "-x hip -nogpulib -nogpuinc --cuda-device-only --no-gpu-bundle-output"


def compile_for_amd(source: Path, output: Path, *flags: object) -> Path:
    built("modules/gamma.fill.native.gfx942.hsaco", "HIP backend: it needs clang 19")
    command = ["clang++-19", *FOR_AMD.split(), "--offload-arch=gfx942", "-O3", "-c"]
    subprocess.run([*command, *map(str, flags), source, "-o", output], check=True)
    return output


def kernel_of(body: str, folder: Path, *flags: object) -> Path:
    """A code object for tests/device/run_kernel.py, in which thread i has x[i]."""
    (folder / "k.hip").write_text(
        f"""__attribute__((global, amdgpu_flat_work_group_size(256, 256)))
        void Make(double* x) {{
          const unsigned own = __builtin_amdgcn_workitem_id_x();
          const unsigned long i = __builtin_amdgcn_workgroup_id_x() * 256 + own;
          {body}
        }}"""
    )
    return compile_for_amd(folder / "k.hip", folder / "k.hsaco", *flags)

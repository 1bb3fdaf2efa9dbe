"""What the quick start installs and builds, with stand-ins for apt and CMake."""

import os
import shutil
import subprocess

import pytest
from harness import BIN, PATIENCE, ROOT, environment

INTEL_GPU, NVIDIA_GPU = ("0x8086", "0x038000"), ("0x10de", "0x030200")
INTEL_BRIDGE = ("0x8086", "0x060000")
MI250X, MI300, RADEON = (
    ("0x1002", kind) for kind in ("0x038000", "0x120000", "0x030000")
)


@pytest.fixture
def quickstart(tmp_path):
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    for name in "build", "tools":
        (tmp_path / name).mkdir()
    (tmp_path / "build/bin").symlink_to(BIN)
    log = f'echo "$*" >>{tmp_path}/commands'
    for name, script in {
        "apt-get": log,
        "cmake": log,
        "dpkg-query": "false",
        "sudo": 'exec "$@"',
    }.items():
        (tmp_path / "tools" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "tools" / name).chmod(0o755)

    def run(devices, *arguments, nvcc=True, cache=""):
        for i, (vendor, kind) in enumerate(devices):
            device = tmp_path / f"sys/bus/pci/devices/{i}"
            device.mkdir(parents=True)
            (device / "vendor").write_text(f"{vendor}\n")
            (device / "class").write_text(f"{kind}\n")
        (tmp_path / "build/build.ninja").write_text("fill.native.fatbin" * nvcc)
        (tmp_path / "build/CMakeCache.txt").write_text(cache)
        result = subprocess.run(
            [tmp_path / "deploy/quickstart.sh", *arguments],
            env=environment(
                PATH=f"{tmp_path}/tools:{os.environ['PATH']}",
                QUICKSTART_SYSTEM_ROOT=tmp_path,
            ),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        assert "[4/4]" in result.stderr and "Passed" in result.stdout
        return (tmp_path / "commands").read_text(), result.stdout

    return run


@pytest.mark.parametrize(
    ("devices", "arguments", "level_zero", "cuda"),
    [
        ([INTEL_BRIDGE], [], False, False),
        ([INTEL_BRIDGE, INTEL_GPU], [], True, False),
        ([INTEL_BRIDGE, NVIDIA_GPU], [], False, True),
        ([], [], True, True),
        ([INTEL_BRIDGE], ["--all"], True, True),
    ],
    ids=["no GPU", "Intel", "NVIDIA", "a hidden bus", "all"],
)
def test_it_builds_the_backends_of_the_gpus_that_may_be_present(
    quickstart, devices, arguments, level_zero, cuda
):
    commands, said = quickstart(devices, *arguments)
    assert ("LEVEL_ZERO=ON" in commands) == ("llvm-15" in commands) == level_zero
    assert ("CUDA=ON" in commands) == cuda
    assert ("Left out: the backend for Intel" in said) != level_zero
    assert ("Left out: the backend for NVIDIA" in said) != cuda
    assert ("--target all" in commands) == bool(arguments) != ("--all adds" in said)
    assert "WARNING" not in said


@pytest.mark.parametrize(
    ("devices", "arguments", "kfd", "hip"),
    [
        ([MI250X], [], False, True),
        ([MI300], [], True, True),
        ([RADEON], [], True, False),
        ([], [], False, False),
        ([], [], True, True),
        ([INTEL_BRIDGE], ["--all"], False, True),
    ],
    ids=["MI250X", "MI300", "Radeon", "a hidden bus", "a sandbox with one", "all"],
)
def test_it_installs_amds_compiler_only_for_such_a_gpu(
    quickstart, tmp_path, devices, arguments, kfd, hip
):
    if kfd:
        (tmp_path / "dev/kfd").mkdir(parents=True)
    commands, said = quickstart(devices, *arguments)
    assert ("HIP=ON" in commands) == ("clang-19 lld-19" in commands) == hip
    assert ("Left out: the backend for AMD" in said) != hip


def test_it_warns_of_a_gpu_that_it_could_not_build_for(quickstart):
    _, said = quickstart([NVIDIA_GPU], nvcc=False)
    assert "WARNING" in said and "nvcc" in said


def test_it_takes_no_backend_from_an_earlier_build(quickstart):
    commands, _ = quickstart([INTEL_BRIDGE], cache="GAMMAD_WITH_LEVEL_ZERO:BOOL=ON\n")
    assert "LEVEL_ZERO=ON" in commands and "CUDA=OFF" in commands

"""The real CUDA PyTorch, over the stand-ins for the runtime and the driver."""

import subprocess

import pytest
from harness import BUILD, PATIENCE, ROOT, built, cuda, environment

SOURCES = ROOT / "tests/drivers/cudart"
MOST_BYTES = 4 << 30


def run(*command, env=None):
    result = subprocess.run(
        command, env=env, capture_output=True, text=True, timeout=PATIENCE
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def site():
    return built("frameworks/site", "PyTorch: tests/frameworks/run.sh installs it")


@pytest.fixture
def runtime(site, tmp_path):
    """Built here, because its structs must be those of PyTorch's version of CUDA."""
    driver = cuda()["LD_LIBRARY_PATH"]
    library = tmp_path / "libtest_runtime.so"
    (headers,) = site.glob("lib/*/site-packages/nvidia/cuda_runtime/include")
    run(
        *("nvcc", "-std=c++20", "-shared", "-Xcompiler=-fPIC", "-cudart=none"),
        *(f"-I{headers}", *SOURCES.glob("*.cc")),
        *(f"-L{driver}", "-lcuda", "-o", library),
    )
    return library


def test_gammad_torch_on_cuda_tensors(site, runtime, tmp_path):
    env = cuda(
        LD_PRELOAD=runtime,
        PYTHONPATH=f"{BUILD}/python:{SOURCES}",
        OMP_NUM_THREADS=1,
        GAMMAD_TEST_COUNTERS=tmp_path / "counters",
        GAMMAD_TEST_COUNT_WAITS=1,
    )
    # To explain an assertion, pytest would print a tensor, which takes more kernels.
    pytest_ = site / "bin/python", "-m", "pytest", "-s", "--assert=plain"
    printed = run(
        *("prlimit", f"--data={MOST_BYTES}", *pytest_),
        *("--noconftest", "-p", "no:cacheprovider", "--tb=short"),
        ROOT / "tests/extended/torch_on_cuda.py",
        env=environment(**env),
    )
    assert "passed" in printed and "skipped" not in printed

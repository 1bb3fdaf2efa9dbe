"""SYCL, dpnp, ROCm and Kokkos. .ci/extended installs them, and runs this."""

import subprocess

import pytest
from device_cases import wrong_samples
from harness import BUILD, ROOT, environment, run
from sycl_runtimes import DPNP, ICPX, SIMULATED_MAX_1550

DEVICE = ROOT / "tests/device"
INCLUDE = f"-I{BUILD}/include"
# Debian's C++ library, and not conda-forge's, as libgammad was built with.
COMPILER = [ICPX / "bin/icpx", "--no-default-config", "--gcc-toolchain=/usr", INCLUDE]


def output(*command, env=None, cwd=None):
    result = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("flags", [[], ["-O3", "-march=native"]])
def test_the_header_in_icpxs_host_code(flags, on_intels_cpu, tmp_path):
    output(*COMPILER, *flags, DEVICE / "host.cc", "-o", tmp_path / "a")
    assert wrong_samples(tmp_path / "a", env=on_intels_cpu(ICPX)) == (0, True)


def test_the_header_in_a_sycl_kernel(on_intels_cpu, tmp_path):
    output(*COMPILER, "-fsycl", DEVICE / "sycl.cc", "-o", tmp_path / "a")
    assert wrong_samples(tmp_path / "a", env=on_intels_cpu(ICPX)) == (0, True)


def test_the_header_in_a_kokkos_kernel(tmp_path):
    options = ["-O2", "-march=native", "-I/usr/include/trilinos", INCLUDE]
    source = DEVICE / "kokkos.cc"
    output("g++", *options, source, "-ltrilinos_kokkoscore", "-o", tmp_path / "a")
    assert wrong_samples(tmp_path / "a") == (0, True)


def test_rocms_own_runtime_has_every_function_and_finds_no_gpu(tmp_path):
    """It is asked to start only after every function has been found."""
    rocm = BUILD / "extended/rocm"
    # conda-forge's needs a newer C++ library than Debian's.
    env = {"ROCM_PATH": rocm, "LD_PRELOAD": rocm / "lib/libstdc++.so.6"}
    result = run("gammad", "--devices=hip", "--listen=unix:s", env=env, cwd=tmp_path)
    assert (
        result.returncode == 3 and "no hip device: hipInit: hipError" in result.stderr
    )


def test_the_sycl_example(on_intels_cpu, tmp_path):
    libraries = output("pkg-config", "--libs", "absl_statusor", "absl_time").split()
    source = ROOT / "examples/gpu/particles_sycl.cc"
    linking = [f"-L{BUILD}/lib", "-lgammad", *libraries, "-o", tmp_path / "a"]
    output(*COMPILER, "-fsycl", "-std=c++20", source, *linking)
    assert "The mean time is" in output(tmp_path / "a", env=on_intels_cpu(ICPX))


def test_dpnps_arrays(on_intels_cpu):
    script = ROOT / "tests/gpu/check_arrays.py"
    command = DPNP / "bin/python", script, "dpnp", "opencl:cpu"
    assert "passed" in output(*command, env=on_intels_cpu(DPNP))


IN_ORDER = """
import dpnp, gammad, numpy as np
rng, twin = gammad.default_rng(1), gammad.default_rng(1)
x, y = dpnp.ones(500_000), np.ones(500_000)
for _ in range(20):  # Each array is freed while the work on it is still queued.
    x, y = rng.gamma(x * 0.5 + 1) + 1, twin.gamma(y * 0.5 + 1) + 1
assert np.array_equal(x.asnumpy(), y)
maps = open("/proc/self/maps")
runtimes = {line.split()[-1] for line in maps if "/libsycl.so" in line}
assert len(runtimes) == 1, runtimes
"""


def test_draws_keep_their_order_among_dpnps_own_work(on_intels_cpu):
    output(DPNP / "bin/python", "-c", IN_ORDER, env=on_intels_cpu(DPNP))


def test_pytorchs_xpu_path_on_a_real_queue(on_intels_cpu):
    env = on_intels_cpu(DPNP)
    # The reference site's PyTorch, after all of the environment's own packages.
    (packages,) = BUILD.glob("frameworks/site/lib/*/site-packages")
    start = f"import runpy, sys; sys.path.append('{packages}')"
    script = f"{start}; runpy.run_path('{ROOT}/tests/extended/torch_on_sycl.py')"
    assert "passed" in output(DPNP / "bin/python", "-c", script, env=env)


def test_the_bridge_carries_no_runtime_of_its_own():
    bridges = sorted(BUILD.glob("lib/libgammad_sycl.so.*"))
    assert [bridge.suffix for bridge in bridges] == [".8", ".9"]
    for bridge in bridges:
        assert "PATH" not in output("readelf", "-d", bridge)
    assert "sycl" not in output("readelf", "-d", BUILD / "lib/libgammad.so")


def test_a_launch_on_the_simulated_max_1550_fails_its_self_test(tmp_path):
    """Intel's real driver builds and launches the kernel, but has no GPU to run it."""
    source = ROOT / "tests/extended/prepare.cc"
    libraries = output("pkg-config", "--libs", "absl_statusor", "absl_time").split()
    headers = [f"-isystem{DPNP}/include", f"-isystem{DPNP}/include/sycl", INCLUDE]
    linking = [f"-L{BUILD}/lib", "-lgammad", DPNP / "lib/libsycl.so.9", *libraries]
    output("g++", "-std=c++20", *headers, source, *linking, "-o", tmp_path / "a")
    libraries = f"{BUILD}/lib:{DPNP}/lib:{ICPX}/lib"
    env = environment(LD_LIBRARY_PATH=libraries, **SIMULATED_MAX_1550)
    printed = output(tmp_path / "a", env=env, cwd=tmp_path)
    assert "failed its self-test: wrong samples for the known answer" in printed


def test_the_oldest_supported_driver_would_compile_our_ptx(tmp_path):
    """CUDA 12.0's assembler takes it under the label that such a driver is given."""
    (ptxas,) = BUILD.glob("extended/cuda-12.0/**/ptxas")
    fatbins = list(BUILD.glob("modules/*.fatbin"))
    assert len(fatbins) > 40
    for fatbin in fatbins:
        rest = fatbin.read_bytes().partition(b"\n.target ")[2].partition(b"\0")[0]
        (tmp_path / "a.ptx").write_bytes(b".version 8.0\n.target " + rest)
        output(ptxas, "-arch=sm_80", "-O0", "a.ptx", cwd=tmp_path)

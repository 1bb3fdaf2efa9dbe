"""<gammad/device.hpp> under CI's compilers. tests/extended has the others."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from amd import FOR_AMD
from device_cases import COUNT, wrong_samples
from harness import BUILD, ROOT, cuda, environment, hip

HERE = Path(__file__).parent
INCLUDE = f"-I{BUILD}/include"
STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror"
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")


def compile_(command, source, output):
    arguments = [*command.split(), INCLUDE, source, "-o", output]
    result = subprocess.run(arguments, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return output


def on_a_stand_in(image, env):
    env = environment(PYTHONPATH=ROOT / "tests/support/stand_ins", **env)
    command = sys.executable, HERE / "run_kernel.py", image, str(COUNT)
    return wrong_samples(*command, env=env)


@pytest.mark.parametrize(
    "command",
    [
        f"clang++-15 -std=c++17 -O2 {STRICT}",
        "g++ -O2 -march=native -funsafe-math-optimizations",
        *(
            pytest.param(command, marks=pytest.mark.extended)
            for command in (
                f"g++ -std=c++17 {STRICT}",
                "g++ -std=gnu++17 -O3 -march=native",
                "g++ -std=c++20 -O2 -march=native -fopenmp -foffload=disable",
                "clang++-15 -std=c++17 -O3 -march=native -ffp-contract=fast",
                "clang++-15 -std=c++17 -O3 -march=native -funsafe-math-optimizations",
            )
        ),
    ],
)
def test_it_gives_the_librarys_bits(command, tmp_path):
    program = compile_(command, HERE / "host.cc", tmp_path / "host")
    assert wrong_samples(program) == (0, True)


@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_it_refuses_fast_math(flag, tmp_path):
    with pytest.raises(AssertionError, match="cannot keep its bits"):
        compile_(f"g++ -fsyntax-only {flag}", HERE / "host.cc", tmp_path / "host")


@pytest.mark.parametrize(
    "defence, flags",
    [
        (r'asm\("" : "\+x"\(x\).*;', "-march=native"),
        (r"if \(Differs\(\)\) Set\(kDefault\);", "-funsafe-math-optimizations"),
    ],
)
def test_without_a_defence_the_bits_change_and_the_self_test_says_so(
    defence, flags, tmp_path
):
    if "-march" in flags and " fma " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this CPU has no fused multiply-add")
    header = (BUILD / "include/gammad/device.hpp").read_text()
    assert re.search(defence, header)
    (tmp_path / "gammad").mkdir()
    (tmp_path / "gammad/device.hpp").write_text(re.sub(defence, "", header))
    command = f"g++ -O2 {flags} -I{tmp_path}"
    wrong, passed = wrong_samples(
        compile_(command, HERE / "host.cc", tmp_path / "host")
    )
    assert wrong > 0 and not passed


@needs_nvcc
@pytest.mark.parametrize("flags", ["", "--use_fast_math"])
def test_nvccs_ptx_has_nothing_to_fuse_and_gives_the_librarys_bits(flags, tmp_path):
    command = f"nvcc -std=c++17 -arch=sm_90 -Werror=all-warnings -ptx {flags}"
    ptx = compile_(command, HERE / "gpu.cu", tmp_path / "gpu.ptx").read_text()
    operations = set(re.findall(r"\b(?:add|sub|mul|div|fma|mad|sqrt|rcp)\.\S*f64", ptx))
    assert {"add.rn.f64", "mul.rn.f64", "fma.rn.f64"} <= operations
    assert all(".rn." in operation for operation in operations), operations
    assert on_a_stand_in(tmp_path / "gpu.ptx", cuda()) == (0, True)


@pytest.mark.parametrize(
    "gpu, flags",
    [
        ("gfx90a", "-O3 -funsafe-math-optimizations"),
        pytest.param("gfx942", "-O2", marks=pytest.mark.extended),
        pytest.param(
            "gfx942", "-O3 -ffp-contract=fast -fapprox-func", marks=pytest.mark.extended
        ),
    ],
)
def test_amds_machine_code_gives_the_librarys_bits(gpu, flags, tmp_path):
    env = hip(HIP_VISIBLE_DEVICES=["gfx942", "gfx90a"].index(gpu))
    # The emulator has no calls.
    inline = "-mllvm -amdgpu-early-inline-all -mllvm -amdgpu-function-calls=false"
    command = f"clang++-19 {FOR_AMD} --offload-arch={gpu} {flags} {inline} -c"
    image = compile_(command, HERE / "amd.hip", tmp_path / "amd.hsaco")
    assert on_a_stand_in(image, env) == (0, True)


def test_it_refuses_a_clang_whose_square_root_for_amd_is_approximate(tmp_path):
    command = f"clang++-15 {FOR_AMD} --offload-arch=gfx90a -std=c++17 -O2 -S"
    (tmp_path / "root.hip").write_text(
        "__attribute__((global)) void Root(double* x) { *x = __builtin_sqrt(*x); }"
    )
    assert (
        "v_sqrt_f64"
        in compile_(command, tmp_path / "root.hip", tmp_path / "a").read_text()
    )
    with pytest.raises(AssertionError, match="before clang 18"):
        compile_(command, HERE / "amd.hip", tmp_path / "a")


@needs_nvcc
def test_nvccs_host_code_gives_the_librarys_bits():
    assert wrong_samples(BUILD / "bin/gammad_device_header") == (0, True)


@needs_nvcc
def test_every_installed_header_compiles_in_a_cuda_file(tmp_path):
    headers = [p for p in (BUILD / "include").rglob("*.h*") if "sycl" not in p.name]
    lines = [f"#include <gammad/{header.name}>" for header in sorted(headers)]
    lines += [
        "auto OnHost() { return gammad::DefaultRng(1).Next({.shape = 2}); }",
        "__global__ void On(double* x) { *x = gammad::device::GammaCdf(1, 2, 3); }",
    ]
    (tmp_path / "all.cu").write_text("\n".join(lines))
    compile_("nvcc -std=c++20 -c", tmp_path / "all.cu", tmp_path / "all.o")

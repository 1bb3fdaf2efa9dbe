"""What the vendors' real compilers make of the kernels that ship."""

import io
import re
import shutil
import struct
import subprocess
import sys

import pytest
from elftools.elf.elffile import ELFFile
from harness import BUILD, ROOT, built

KERNELS = {
    "fill": {"gammad_fill"},
    "each_fill": {"gammad_each_fill"},
    "histogram": {"gammad_histogram"},
    "moments": {"gammad_reduce", "gammad_merge"},
    "loaded_fill": {"gammad_loaded_fill"},
    "strided_fill": {"gammad_strided_fill"},
    "listed_fill": {"gammad_listed_fill"},
    "columns": {"gammad_steps", "gammad_stored_fill"},
    "rows_fill": {"gammad_rows_fill"},
    "stored": {
        "gammad_tally",
        "gammad_list_slots",
        "gammad_stored_histogram",
        "gammad_stored_reduce",
        "gammad_next_replay",
    },
}
MODULES = sorted(
    {
        path.stem
        for kind in ("spv", "fatbin")
        for path in BUILD.glob(f"modules/*.{kind}")
    }
)


def kernels_of(module):
    return KERNELS[module.split(".")[1]]


def output(*command, **options):
    return subprocess.run(
        command,
        check=True,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        **options,
    ).stdout


def spirv(module):
    return built(f"modules/{module}.spv", "Level Zero backend")


def fatbin(module):
    return built(f"modules/{module}.fatbin", "CUDA backend: it needs nvcc").read_bytes()


def ptx(module):
    return re.search(rb"\.version \d[^\0]*", fatbin(module))[0].decode()


def inexact_ptx(text):
    """Floating-point operations that approximate, flush, contract or are narrow."""
    operations = set(
        re.findall(r"^\s*(?:\{ *|@!?%p\d+ +)?([a-z0-9]+\.[\w.]+)", text, re.M)
    )
    return {
        operation
        for operation in operations
        if re.search(r"\.(approx|full|ftz|sat|r[zmp])\b", operation)
        # Without .rn, the assembler may fuse them.
        or (
            re.match(r"(add|sub|mul|mad|fma|div|rcp|sqrt)\..*f\d\d$", operation)
            and not operation.endswith(".rn.f64")
        )
    }


@pytest.mark.parametrize("module", MODULES)
def test_ptx_is_exact(module):
    assert set(re.findall(r"\.entry (\w+)", ptx(module))) == kernels_of(module)
    assert "fma.rn.f64" in ptx(module)
    assert inexact_ptx(ptx(module)) == set()
    assert ("cvt.rn.bf16.f32" in ptx(module)) == ("native" in module)


def test_ptx_check_rejects_fast_math():
    wrong = ["mul.f64", "ex2.approx.f32", "cvt.rn.ftz.f32.f64", "fma.rn.f32"]
    assert inexact_ptx("".join(f"\t{op} %a;\n" for op in wrong)) == set(wrong)


def test_those_are_all_the_modules():
    sources = ROOT.glob("kernels/gpu/entry/*")
    assert {source.name for source in sources} == {f"{name}-inl.h" for name in KERNELS}
    rows = {
        path.name.split("-")[0] for path in ROOT.glob("kernels/distributions/*-inl.h")
    }
    assert {module.split(".")[0] for module in MODULES} == rows


def cubins(image):
    starts = re.finditer(b"\x7fELF", image)
    return [ELFFile(io.BytesIO(image[start.start() :])) for start in starts]


def assembled(module, folder, *options):
    (folder / "k.ptx").write_text(ptx(module))
    ptxas = shutil.which("ptxas") or "/usr/local/cuda/bin/ptxas"
    output(ptxas, "--fmad=false", *options, "k.ptx", "-o", "k.cubin", cwd=folder)
    return cubins((folder / "k.cubin").read_bytes())[0]


def stack_sizes(cubin):
    """For each kernel. One that spills has a stack."""
    attributes = cubin.get_section_by_name(".nv.info").data()
    sizes = re.findall(rb"\x04\x12\x08\x00.{4}(.{4})", attributes, re.S)
    return [int.from_bytes(size, "little") for size in sizes]


@pytest.mark.parametrize("module", MODULES)
@pytest.mark.parametrize("sm", [80, 90])
def test_no_cubin_spills(tmp_path, module, sm):
    if module.replace("software", "native") in set(MODULES) - {module}:
        # It ships as PTX alone, for the driver to assemble.
        cubin = assembled(module, tmp_path, f"-arch=sm_{sm}")
    else:
        # The SM version is a byte of the ELF flags: the first before CUDA 13.
        (cubin,) = (
            cubin
            for cubin in cubins(fatbin(module))
            if sm in cubin["e_flags"].to_bytes(4, "little")[:2]
        )
    if module.startswith("truncated_gamma.loaded_fill"):
        # docs/performance.md names the exception.
        assert max(stack_sizes(cubin)) < 512
    else:
        assert stack_sizes(cubin) == [0] * len(kernels_of(module))


def test_spill_check_rejects_a_kernel_short_of_registers(tmp_path):
    options = "-arch=sm_90", "--maxrregcount=24", "--override-directive-values"
    assert stack_sizes(assembled("gamma.fill.native", tmp_path, *options))[0] > 0


def instructions(path):
    """Debian's disassembler does not know Intel's bf16 capability."""
    words = struct.unpack(f"<{path.stat().st_size // 4}I", path.read_bytes())
    at = 5
    while at < len(words):
        length, opcode = divmod(words[at], 1 << 16)
        yield opcode, words[at + 1 : at + length]
        at += length


def inexact_spirv(path):
    ext_inst, entry_point, execution_mode, type_float, decorate = 12, 15, 16, 22, 71
    float_arithmetic = {129, 131, 133, 136, 140, 141}
    contraction_off, fast_math, flush_modes = 31, 40, {4460, 4463}
    # Not fabs, which one Intel compiler gets wrong at -0.
    # floor, fma, sqrt, clz, u_max, u_min, popcount and u_mul_hi.
    exact_functions = {25, 26, 61, 151, 157, 159, 166, 203}
    code = list(instructions(path))
    f64 = {words[0] for op, words in code if op == type_float and words[1] == 64}
    modes = [words[:2] for op, words in code if op == execution_mode]
    faults = {"flushing" for _, mode in modes if mode in flush_modes}
    for op, words in code:
        if op == entry_point and (words[1], contraction_off) not in modes:
            faults.add("contraction")
        elif op == ext_inst and words[3] not in exact_functions:
            faults.add("a library function")
        elif op in float_arithmetic and words[0] not in f64:
            faults.add("narrow arithmetic")
        elif op == decorate and words[1] == fast_math:
            faults.add("fast math")
    return faults


@pytest.mark.parametrize("module", MODULES)
def test_spirv_is_exact(module):
    assert inexact_spirv(spirv(module)) == set()
    assert (b"SPV_INTEL_bfloat16" in spirv(module).read_bytes()) == ("native" in module)


def test_spirv_check_rejects_a_careless_kernel(tmp_path):
    spirv("gamma.fill.native")
    (tmp_path / "k.cl").write_text(
        "kernel void k(global float* x) { x[0] = native_log(x[1]) * x[2] / x[3]; }"
    )
    compile_flags = ["-c", "-emit-llvm", "-target", "spir64", "-cl-mad-enable"]
    output(
        "clang-15",
        *compile_flags,
        "-Xclang",
        "-no-opaque-pointers",
        "k.cl",
        cwd=tmp_path,
    )
    output(
        "llvm-spirv-15", "--spirv-fp-contract=fast", "k.bc", "-o", "k.spv", cwd=tmp_path
    )
    expected = {"contraction", "a library function", "narrow arithmetic"}
    assert inexact_spirv(tmp_path / "k.spv") >= expected


@pytest.mark.parametrize("module", [m for m in MODULES if "software" in m])
def test_spirv_is_valid(module):
    assert output("spirv-val", "--target-env", "spv1.2", spirv(module)) == ""


@pytest.mark.parametrize("module", MODULES)
def test_ocloc_builds_every_kernel_for_pvc_without_spills(tmp_path, module):
    source = ["-spirv_input", "-file", spirv(module)]
    report = output("ocloc", "compile", *source, "-device", "pvc", cwd=tmp_path)
    assert "Build succeeded" in report
    # docs/performance.md names the exception.
    assert "spill" not in report or re.match(
        r"truncated_gamma.(strided|listed)", module
    )
    (binary,) = tmp_path.glob("*.bin")
    report = output(
        "ocloc", "disasm", "-file", binary, "-device", "pvc", "-dump", "d", cwd=tmp_path
    )
    heaps = {
        path.name.split("_KernelHeap")[0] for path in tmp_path.glob("d/*KernelHeap*")
    }
    assert heaps == kernels_of(module)


def test_build_fails_without_the_spirv_tools_unless_told(tmp_path):
    def configure(*options):
        command = ["cmake", "-G", "Ninja", "-S", ROOT, "-B", tmp_path, *options]
        return subprocess.run(command, capture_output=True, text=True)

    refused = configure(f"-DGAMMAD_LLVM_SPIRV={tmp_path}/none")
    assert refused.returncode != 0 and "-DGAMMAD_WITH_LEVEL_ZERO=OFF" in refused.stderr
    told = configure(
        "-DGAMMAD_WITH_LEVEL_ZERO=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON"
    )
    assert told.returncode == 0 and "leaves NVIDIA GPUs out" in told.stderr


@pytest.mark.parametrize("name", ["constants", "special_constants"])
def test_constants_are_what_their_script_makes(name):
    made = output(sys.executable, ROOT / f"kernels/tools/make_{name}.py")
    assert made == (ROOT / f"kernels/arithmetic/{name}-inl.h").read_text()

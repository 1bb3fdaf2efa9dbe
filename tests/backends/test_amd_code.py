"""The machine code that ships for AMD's GPUs."""

import re
import subprocess
from collections import Counter

import pytest
from amd import compile_for_amd, kernel_of
from elftools.elf.elffile import ELFFile
from harness import BUILD, ROOT

OBJECTS = sorted(path.name for path in BUILD.glob("modules/*.hsaco"))
IN_CI = "gamma.fill.native", "gamma_quantile.strided_fill.software"
# The steps of one correctly rounded quotient, beside its reciprocal.
QUOTIENT = {"v_div_scale_f64": 2, "v_div_fmas_f64": 1, "v_div_fixup_f64": 1}


def output(*command):
    return subprocess.check_output(command, text=True)


def operations(path):
    listing = output("llvm-objdump-19", "--disassemble", path)
    return Counter(re.findall(r"^\t(\w+?)(?:_e32|_e64)? ", listing, re.M))


def descriptors(path):
    """Of each kernel: its bytes of scratch, and its floating-point mode."""
    with path.open("rb") as file:
        elf = ELFFile(file)
        for symbol in elf.get_section_by_name(".dynsym").iter_symbols():
            if symbol.name.endswith(".kd"):
                file.seek(next(elf.address_offsets(symbol["st_value"])))
                words = memoryview(file.read(64)).cast("I")
                yield words[1], words[12] >> 12 & 0xFF


def inexact(path):
    found, faults = operations(path), set()
    # It must round to nearest, and keep the subnormals of every width.
    if any(mode != 0xF0 for _, mode in descriptors(path)):
        faults.add("flushing")
    quotients, roots = found["v_rcp_f64"], found["v_rsq_f64"]
    if any(found[step] != each * quotients for step, each in QUOTIENT.items()):
        faults.add("a bare reciprocal")
    # A refined root is scaled before and after, and passes 0 and infinity on.
    if (
        found["v_sqrt_f64"]
        or found["v_ldexp_f64"] < 2 * roots
        or found["v_cmp_class_f64"] < roots
    ):
        faults.add("a bare root")
    # A whole number's division starts from v_rcp_iflag_f32, and ends exact.
    if any(
        re.match(r"v_(rcp|rsq|sqrt|exp|log|sin|cos|add|sub)_f(16|32)", op)
        for op in found
    ):
        faults.add("narrow arithmetic")
    return faults


@pytest.mark.parametrize("name", OBJECTS)
def test_it_is_exact_and_has_no_scratch(name):
    assert inexact(BUILD / "modules" / name) == set()
    assert {scratch for scratch, _ in descriptors(BUILD / "modules" / name)} == {0}


@pytest.mark.parametrize(
    "body, flags, fault",
    [
        ("x[i] = x[0] / x[1];", ["-fapprox-func"], "a bare reciprocal"),
        ("x[i] = __builtin_amdgcn_sqrt(x[0]);", [], "a bare root"),
        ("x[i] = __builtin_amdgcn_rsq(x[0]);", [], "a bare root"),
        ("x[i] = float(x[0]);", ["-fgpu-flush-denormals-to-zero"], "flushing"),
        ("x[i] = __builtin_amdgcn_logf(x[0]);", [], "narrow arithmetic"),
    ],
)
def test_that_check_rejects_a_careless_kernel(tmp_path, body, flags, fault):
    assert inexact(kernel_of(body, tmp_path, *flags)) == {fault}


def compile_module(module, output, *flags):
    distribution, operation, conversions = module.split(".")
    choice = [
        f"-DGAMMAD_NATIVE_CONVERSIONS={int(conversions == 'native')}",
        f'-DGAMMAD_ENTRY_POINTS="kernels/gpu/entry/{operation}-inl.h"',
        f"-include{BUILD}/distributions/{distribution}.h",
        *("-DGAMMAD_WAVES=1", f"-I{ROOT}", f"-I{ROOT}/include"),
    ]
    return compile_for_amd(ROOT / "kernels/hip/module.hip", output, *choice, *flags)


def in_the_source(module, folder):
    """Its sums and its fused operations, after inlining and unrolling."""
    flags = "-ffp-contract=off", "-S", "-emit-llvm", "-Qunused-arguments"
    text = compile_module(module, folder / "k.ll", *flags).read_text()
    return [
        sum(int(width or 1) for width in re.findall(pattern, text))
        for pattern in (
            r"= f(?:add|sub) (?:<(\d+) x )?double",
            r"call .*@llvm\.fma\.(?:v(\d+))?f64",
        )
    ]


def contracts(path, sums, fused):
    """It trades sums for fused operations, as copying or sharing code does not."""
    found = operations(path)
    refining = 5 * found["v_rcp_f64"] + 7 * found["v_rsq_f64"]
    return (
        found["v_add_f64"] < sums
        and found["v_fma_f64"] + found["v_fmac_f64"] - refining > fused
    )


@pytest.mark.parametrize(
    "module",
    [
        pytest.param(module, marks=() if module in IN_CI else pytest.mark.extended)
        for module in sorted({name.rsplit(".", 2)[0] for name in OBJECTS})
    ],
)
def test_no_sum_is_fused_into_a_product(tmp_path, module):
    counts = in_the_source(module, tmp_path)
    for path in BUILD.glob(f"modules/{module}.*.hsaco"):
        assert not contracts(path, *counts), path


def test_that_check_rejects_contraction(tmp_path):
    fused = compile_module(IN_CI[1], tmp_path / "k.hsaco", "-ffp-contract=fast")
    assert contracts(fused, *in_the_source(IN_CI[1], tmp_path))

"""The HIP stand-in's emulator catches wrong kernels, and divides as IEEE does."""

import subprocess
import sys

import numpy as np
import pytest
from amd import kernel_of
from harness import PATIENCE, ROOT, environment, hip

# One thread of the last group is past the end.
COUNT = 256 * 400 - 1
GUARD = f"if (i >= {COUNT}) return;"
LOCAL = "__attribute__((shared)) double local[256];"


def run(body, folder):
    script = ROOT / "tests/device/run_kernel.py"
    return subprocess.run(
        [sys.executable, script, kernel_of(body, folder), str(COUNT)],
        env=environment(PYTHONPATH=ROOT / "tests/support/stand_ins", **hip()),
        capture_output=True,
        timeout=PATIENCE,
    )


@pytest.mark.parametrize(
    "body, said",
    [
        ("x[i] = 1;", "out of bounds"),
        ("*(double*)((char*)x + 1) = 1;", "misaligned"),
        (f"{LOCAL} local[own] = i; *x = local[255 - own];", "races with another wave"),
        (f"{LOCAL} local[own] = i; *x = local[own + 256 * i];", "out of bounds"),
        ("if (own < 64) __builtin_amdgcn_s_barrier();", "only some waves"),
        ("*x = __builtin_amdgcn_sqrt(*x);", "is not supported"),
    ],
)
def test_a_wrong_kernel_ends_the_process(tmp_path, body, said):
    result = run(body, tmp_path)
    assert result.returncode != 0 and said in result.stderr.decode()


# Two numbers of any sign and size, so that many quotients overflow or are subnormal.
LEAPS = 0x9E3779B97F4A7C15, 0xD1342543DE82EF95
A, B = (f"__builtin_bit_cast(double, i * {leap}UL)" for leap in LEAPS)


@pytest.mark.parametrize(
    "expression, function, exact",
    [
        (f"{A} / {B}", np.divide, True),
        (f"__builtin_sqrt({A})", lambda a, _: np.sqrt(a), True),
        (f"__builtin_amdgcn_rcp({A})", lambda a, _: 1 / a, False),
    ],
)
def test_only_the_compilers_whole_steps_round_correctly(
    tmp_path, expression, function, exact
):
    made = np.frombuffer(run(f"{GUARD} x[i] = {expression};", tmp_path).stdout)
    a, b = (
        (np.arange(COUNT, dtype="u8") * np.uint64(leap)).view("f8") for leap in LEAPS
    )
    with np.errstate(all="ignore"):
        assert np.array_equal(made, function(a, b), equal_nan=True) == exact
    assert len(made) == COUNT

"""Checks the reference against independent sources, and the vectors against it."""

import hashlib
import itertools
import math
import random
import re
import struct
from fractions import Fraction
from pathlib import Path

import make_vectors
import mpmath
import numpy as np
import pytest
from cases import Case
from distributions import gamma
from elementary import exp_parts, log
from floats import BF16, F16, F32, LARGEST, encode, fma, from_bits, round_to, to_bits
from moments import summarize
from philox import philox
from ziggurat import HEIGHT, WIDTH

ROOT = Path(__file__).resolve().parents[2]


def test_committed_vectors_are_current(tmp_path: Path) -> None:
    make_vectors.write(tmp_path)
    for path in (
        "engine/checks/known_answers.inc",
        "engine/checks/known_model.inc",
        "kernels/device_header/answers-inl.h",
        "tests/kernels/scripted_answers.inc",
    ):
        assert (ROOT / path).read_text() == (tmp_path / Path(path).name).read_text()


def test_a_case_that_misses_its_branch_is_refused() -> None:
    case = Case("no tail here", 1.0, samples=4, reaches=("positive tail reject",))
    with pytest.raises(ValueError, match="positive tail reject"):
        make_vectors.known_entry(gamma, gamma.request_for(case), set())


def test_table_has_the_documented_digest() -> None:
    page = (ROOT / "docs/algorithm.md").read_text()
    table = struct.pack("<1024d1025d", *WIDTH, *HEIGHT)
    assert re.findall("`([0-9a-f]{64})`", page) == [hashlib.sha256(table).hexdigest()]


def test_philox_matches_the_vector_published_with_random123() -> None:
    counter = (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344)
    output = (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1)
    assert philox(counter, (0xA4093822, 0x299F31D0)) == output


def test_digest_matches_the_published_fnv_vector() -> None:
    assert make_vectors.fnv1a(b"foobar") == 0x85944171F73967E8


def nearest(x: mpmath.mpf, precision: int, max_exponent: int) -> float:
    """A nonzero x rounded to a binary format, by mpmath alone."""
    lowest_bit = 2 - max_exponent - precision
    if abs(x) < mpmath.ldexp(1, 1 - max_exponent):
        y = mpmath.ldexp(mpmath.nint(mpmath.ldexp(x, -lowest_bit)), lowest_bit)
    else:
        y = mpmath.fadd(x, 0, prec=precision, rounding="n")
    size = float(abs(y)) if abs(y) < mpmath.ldexp(2, max_exponent) else math.inf
    return size if x > 0 else -size


@pytest.mark.parametrize("exponent", [-1090, -1074, -1050, -1022, 0, 1023])
def test_fma_matches_mpmath(exponent: int) -> None:
    rng = random.Random(exponent)
    for _ in range(2000):
        # Short significands make ties, and the rounded product makes cancellation.
        length = rng.choice((3, 27, 53))
        a, b, c = (
            math.ldexp(rng.choice((-1, 1)) * (rng.getrandbits(length) | 1), e - length)
            for e in (exponent // 2 + 1, exponent // 2 + 2, exponent + 1)
        )
        for addend in (c, c * 2**-60, -a * b):
            exact = mpmath.fadd(mpmath.fmul(a, b, exact=True), addend, exact=True)
            with mpmath.workprec(2400):
                expected = nearest(exact, 53, 1023) if exact else 0.0
            assert to_bits(fma(a, b, addend)) == to_bits(expected)


def test_fma_matches_numpy_on_zeros_and_infinities() -> None:
    # These products are exact in long double, and the sums are never near a tie.
    values = [s * x for s in (1, -1) for x in (0.0, 5e-324, 1.0, LARGEST, math.inf)]
    for a, b, c in itertools.product(values, repeat=3):
        with np.errstate(all="ignore"):
            expected = float(np.longdouble(a) * np.longdouble(b) + np.longdouble(c))
        assert fma(a, b, c).hex() == expected.hex()


def around_midpoints(grid: list[float]) -> list[float]:
    """Each positive grid value, the tie above it, and the tie's neighbours."""
    points = []
    for low, high in zip(grid[::2], grid[1::2], strict=True):
        tie = (low + high) / 2
        points += [high, tie, math.nextafter(tie, 0), math.nextafter(tie, math.inf)]
    return points + [-x for x in points]


def neighbours(codes: list[int], shift: int) -> list[float]:
    """The f32 values of each shifted code and the next, with 2^128 for infinity."""
    words = np.array([[code, code + 1] for code in codes], np.uint32) << shift
    return [min(float(x), 2.0**128) for x in words.ravel().view(np.float32)]


def test_f32_and_f16_roundings_match_numpy() -> None:
    singles = [0, 1, 0x7FFFFF, 0x7F7FFFFF, *range(2, 0x7F800000, 999_983)]
    finite = np.arange(0x7C00, dtype=np.uint16).view(np.float16).tolist()
    halves = [x for pair in itertools.pairwise([*finite, 2.0**16]) for x in pair]
    for dtype, code, grid in (F32, "<f4", neighbours(singles, 0)), (F16, "<f2", halves):
        points = [*around_midpoints(grid), 0.0, -0.0, 5e-324, LARGEST, -math.inf]
        with np.errstate(over="ignore"):
            expected = np.array(points).astype(code).tobytes()
        assert b"".join(encode(round_to(x, dtype), dtype) for x in points) == expected


def test_bf16_rounding_matches_mpmath() -> None:
    codes = [*range(0x100), *range(0x100, 0x7F80, 7), 0x7F7F]
    for x in around_midpoints(neighbours(codes, 16)):
        assert to_bits(round_to(x, BF16)) == to_bits(nearest(mpmath.mpf(x), 8, 127))


def test_log_and_exp_are_as_accurate_as_documented() -> None:
    rng = random.Random(1)
    with mpmath.workprec(120):
        for _ in range(2000):
            for x in (rng.uniform(0.5, 2), from_bits(rng.randrange(1, 0x7FF << 52))):
                assert abs(log(x) - mpmath.log(x)) <= 1.25 * math.ulp(log(x))
            t = rng.uniform(-2048, 0)
            p, k = exp_parts(t)
            assert abs(p - mpmath.ldexp(mpmath.exp(t), -k)) <= 1.25 * math.ulp(p)


@pytest.mark.parametrize(
    "case",
    [
        Case("ragged", 1.4164, offset=3 * 2048 + 2000, samples=6300),
        Case("narrow spread", 1e30, offset=2000, samples=300),
        Case("subnormal", 1.4164, 1e-322, offset=2000, samples=300),
        Case("overflowing sum", 10.076, 1e306, offset=2000, samples=300),
        Case("distant units", 0.001, 1e100, offset=2047, samples=300),
        Case("both signs", 0.7, offset=1800, samples=300, dtype=BF16, log=True),
    ],
    ids=lambda case: case.name,
)
def test_summary_matches_exact_moments(case: Case) -> None:
    values = make_vectors.delivered(gamma, gamma.request_for(case), set())
    summary = summarize(case.offset, values, set())
    assert (summary.count, summary.zeros) == (case.samples, values.count(0))
    assert (summary.min, summary.max) == (min(values), max(values))

    exact = [Fraction(x) / Fraction(2) ** summary.exponent for x in values]
    mean = sum(exact, Fraction(0)) / len(exact)
    deviations = [x - mean for x in exact]
    # The spread, not the size of the values, is what the errors must be small against.
    tolerance = Fraction(1, 10**13)
    error = Fraction(summary.mean_high) + Fraction(summary.mean_low) - mean
    assert abs(error) <= tolerance * max(map(abs, deviations))
    for power, moment in enumerate((summary.m2, summary.m3, summary.m4), start=2):
        terms = [x**power for x in deviations]
        assert abs(Fraction(moment) - sum(terms)) <= tolerance * sum(map(abs, terms))

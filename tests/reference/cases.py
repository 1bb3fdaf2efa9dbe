"""The requests behind the known answers."""

import math
from typing import NamedTuple

from floats import BF16, DTYPES, F16, F32, F64, LARGEST, Dtype


class Case(NamedTuple):
    name: str
    shape: float
    scale: float = 1.0
    # The indices of rare events below hold for this seed and stream only.
    seed: int = 0x9D2C5680F1E2A3B4
    stream: int = 0xC6A4A7935BD1E995
    offset: int = 0
    samples: int = 512
    dtype: Dtype = F64
    log: bool = False
    # The branches that the case exists for, so that its name stays true.
    reaches: tuple[str, ...] = ()


def _around(index: int, name: str, shape: float, *reaches: str) -> Case:
    return Case(name, shape, offset=index - 20, samples=41, reaches=reaches)


def _attempts() -> list[Case]:
    common = (
        *("squeeze", "y <= -1", "prefix 0 accept", "ends on attempt 2"),
        *("wedge accept", "wedge reject", "top layer accept", "top layer reject"),
        *("full accept, k < 0", "full accept, k = 0", "full accept, k > 0"),
        *("full reject, k < 0", "full reject, k > 0"),
    )
    return [
        Case("shape 1", 1.0, samples=4096, reaches=common),
        _around(110830, "rejection near the mode", 1.0, "full reject, k = 0"),
        _around(37775, "four attempts", 1.0, "ends on attempt 3"),
        _around(20986, "five attempts", 1.0, "ends on attempt 4"),
        _around(4860107, "six attempts", 1.0, "ends on attempt 5"),
        _around(20004, "wedge hit on a later attempt", 1.0, "later wedge accept"),
        _around(6992, "wedge miss on a later attempt", 1.0, "later wedge reject"),
        _around(718457, "tail hit on a later attempt", 1.0, "later tail accept"),
        _around(11033520, "tail miss on a later attempt", 1.0, "later tail reject"),
        # At a small shape the gamma test would discard the point and hide its value.
        _around(197594, "positive tail hit", 100.0, "positive tail accept"),
        _around(52181, "negative tail hit", 100.0, "negative tail accept"),
        _around(135541, "positive tail miss", 100.0, "positive tail reject"),
        _around(1429774, "negative tail miss", 100.0, "negative tail reject"),
    ]


def _shapes() -> list[Case]:
    # No shape gives d = 256 exactly: these two neighbours step over it.
    below = 256 + 1 / 3
    above = math.nextafter(below, math.inf)
    return [
        *(
            Case(f"shape {shape}", shape, stream=stream, samples=2048)
            for stream, shape in enumerate((1.1644, 1.4164, 2.3335, 10.076))
        ),
        Case("shape just below 1", math.nextafter(1, 0), reaches=("F64 boosted",)),
        Case("shape just above 1", math.nextafter(1, 2), reaches=("F64 plain",)),
        Case("d just below 256", below, reaches=("small d",)),
        Case("d just above 256", above, reaches=("large d",)),
        Case("shape 0.001", 0.001, reaches=("F64 subnormal", "F64 zero")),
        Case("smallest shape", 5e-324, reaches=("-2048 bound", "leaf all equal")),
        Case("log at the smallest shape", 5e-324, samples=64, log=True),
        Case("shape 1e12", 1e12),
        Case("shape 1e30", 1e30),
        Case("largest shape", LARGEST, reaches=("sum overflows up",)),
    ]


def _scales() -> list[Case]:
    return [
        Case("subnormal scale", 1.4164, 1e-322, reaches=("F64 subnormal", "F64 zero")),
        Case("log with a subnormal scale", 2.3335, 5e-324, log=True),
        Case("scale 1e-100", 0.3, 1e-100),
        Case("scale 1/3", 2.3335, 1 / 3),
        Case("scale 1e100", 10.076, 1e100),
        Case("largest scale", 1.1644, LARGEST, reaches=("F64 infinity",)),
        Case("largest scale at shape 0.001", 0.001, LARGEST, reaches=("-2048 bound",)),
    ]


def _range_of(dtype: Dtype) -> list[Case]:
    tag, name = dtype.name, dtype.name.lower()
    # A tiny shape puts the logs on both sides of the dtype's most negative value.
    tiny = 1e-310 if dtype == F64 else math.ldexp(1, -dtype.max_exponent)
    cases = [
        Case(f"{name} log", 2.3335, 1 / 3, log=True),
        Case(f"{name} log below shape 1", 0.1, 3.0, log=True),
        Case(
            f"{name} log overflow", tiny, log=True, reaches=(f"{tag} minus infinity",)
        ),
    ]
    if dtype != F64:
        low = math.ldexp(1, dtype.min_exponent)
        high = math.ldexp(1, dtype.max_exponent)
        vanishes = (f"{tag} subnormal", f"{tag} zero")
        cases += [
            Case(f"{name} underflow", 0.2, 8 * low, reaches=vanishes),
            Case(f"{name} overflow", 1.4164, high, reaches=(f"{tag} infinity",)),
        ]
    return [case._replace(dtype=dtype) for case in cases]


def _roundings() -> list[Case]:
    ties = [
        (F16, "tie down", 97605),
        (F16, "tie up", 12178),
        (F16, "tie down, unlike direct rounding", 28752),
        (F16, "tie up, unlike direct rounding", 30810),
        (BF16, "tie down", 47104),
        (BF16, "tie up", 185460),
        (BF16, "tie down, unlike direct rounding", 32923),
        (BF16, "tie up, unlike direct rounding", 333205),
    ]
    cases = []
    for dtype, kind, index in ties:
        branch = f"{dtype.name} {kind}"
        cases.append(_around(index, branch.lower(), 1.0, branch)._replace(dtype=dtype))
    # At this shape every variate equals the shape, so the scale picks the sample.
    for branch, value in ("F32 tie down", 1 + 2**-24), ("F32 tie up", 1 + 3 * 2**-24):
        case = Case(branch.lower(), 2.0**200, value / 2**200, samples=3, dtype=F32)
        cases.append(case._replace(reaches=(branch,)))
    for name, shape, scale in (
        ("f16 logs that are zeros of both signs", 1e30, 1e-30),
        ("f16 logs that are all minus zero", 2.0**200, (1 - 2**-40) / 2**200),
    ):
        case = Case(name, shape, scale, dtype=F16, log=True)
        cases.append(case._replace(reaches=("F16 minus zero",)))
    return cases


def _windows() -> list[Case]:
    ones = 2**64 - 1
    return [
        Case("across index 2^31", 0.5, seed=0, stream=0, offset=2**31 - 300),
        Case("across index 2^32", 0.5, seed=2**63, stream=2**32, offset=2**32 - 300),
        Case("up to index 2^56", 0.5, seed=ones, stream=ones, offset=2**56 - 512),
        Case("seven ragged blocks", 1.4164, offset=3 * 2048 + 777, samples=12001),
        Case("four ragged f16 blocks", 0.7, offset=1801, samples=4700, dtype=F16),
        Case("three ragged f32 blocks", 2.3335, offset=4001, samples=3000, dtype=F32),
    ]


def _moments() -> list[Case]:
    def straddle(name: str, shape: float, scale: float, block: int, tag: str) -> Case:
        """One sample in the left block, and the rest in the right one."""
        offset = 2048 * block - 1
        return Case(name, shape, scale, offset=offset, samples=200, reaches=(tag,))

    return [
        Case("one sample", 2.3335, offset=257, samples=1, reaches=("leaf of one",)),
        Case(
            "equal values",
            1e40,
            0.1,
            offset=1500,
            samples=1000,
            reaches=("centre limited",),
        ),
        Case("sum above the largest f64", 10.076, 1e306, reaches=("sum overflows up",)),
        Case(
            "sum of logs below the lowest f64",
            1e-306,
            log=True,
            reaches=("sum overflows down",),
        ),
        straddle("heavier right child", 0.2, 1.0, 1, "heavier right child"),
        straddle("children in distant units", 0.001, 1.0, 8, "r^4 underflows"),
        straddle("a child too small for the unit", 0.001, 1e100, 3, "r = 0"),
        straddle("infinities in one child", 1.0, LARGEST / 3, 2, "one child infinite"),
    ]


CASES = [
    *_attempts(),
    *_shapes(),
    *_scales(),
    *(case for dtype in DTYPES for case in _range_of(dtype)),
    *_roundings(),
    *_windows(),
    *_moments(),
]

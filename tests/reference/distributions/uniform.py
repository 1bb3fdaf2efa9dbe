"""Uniform."""

import math

from floats import BF16, DTYPES, F16, F32, LARGEST, SMALLEST, Dtype, fma, spacing
from known import ACROSS_2_32, ACROSS_BLOCKS, AT_THE_END, Request
from parts import (
    derive,
)
from philox import PhiloxWords, unit

FAMILY = 9


def largest_below(high: float, dtype: Dtype) -> float:
    """The dtype's largest finite value below high, or minus infinity if it has none."""
    largest = math.ldexp(2 - 2.0 ** (1 - dtype.precision), dtype.max_exponent)
    x = min(math.nextafter(high, -math.inf), largest)
    if x < -largest:
        return -math.inf
    step = spacing(x, dtype)
    return x // step * step


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    low, high = request.operands
    u = unit(derive(words, FAMILY).shared(0))
    if math.isfinite(high - low):
        x = fma(u, high - low, low)
    else:
        trace.add("span overflows")
        x = fma(u, high * 0.5 - low * 0.5, low * 0.5) * 2
    top = largest_below(high, request.dtype)
    if top < low:
        trace.add("no top")
    elif x > top:
        trace.add(f"{request.dtype.name} top")
        return top + 0.0
    return x


BRANCHES = {"span overflows", "no top", *(f"{dtype.name} top" for dtype in DTYPES)}

REQUESTS = [
    Request("standard", (0.0, 1.0), offset=ACROSS_BLOCKS, samples=2400),
    Request(
        "f32 near its top",
        (0.999999, 1.0),
        offset=ACROSS_2_32,
        samples=300,
        dtype=F32,
        reaches=("F32 top",),
    ),
    Request(
        "bf16 below a negative high",
        (-3.3, -3.1),
        offset=AT_THE_END,
        dtype=BF16,
        reaches=("Bf16 top",),
    ),
    Request("f16 below 0", (-3e-7, 0.0), dtype=F16, reaches=("F16 top",)),
    Request(
        "f16 beyond its range",
        (-1e5, 1e5),
        dtype=F16,
        reaches=("F16 top", "F16 minus infinity"),
    ),
    Request(
        "f16 with no value in the range",
        (1.0001, 1.0009),
        dtype=F16,
        reaches=("no top",),
    ),
    Request("f32 below its range", (-1e300, -1e39), dtype=F32, reaches=("no top",)),
    Request("low equals high", (0.3, 0.3), reaches=("no top",)),
    Request("three ulps", (1.0, 1 + 3 * 2.0**-52), reaches=("F64 top",)),
    Request("top of 0", (-SMALLEST, SMALLEST), reaches=("F64 top", "F64 minus zero")),
    Request("overflowed span", (-1e300, LARGEST), reaches=("span overflows",)),
    # With more samples, the summary could add partial sums of plus and minus infinity.
    Request(
        "widest span", (-LARGEST, LARGEST), samples=16, reaches=("span overflows",)
    ),
]

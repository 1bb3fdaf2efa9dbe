"""Poisson."""

import math

from floats import BF16, F16, F32, I64, LARGEST, SMALLEST
from known import ACROSS_2_32, ACROSS_BLOCKS, AT_THE_END, Request
from parts import (
    POISSON_BRANCHES,
    derive,
    poisson_part,
)
from philox import PhiloxWords

FAMILY = 10


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    (lam,) = request.operands
    return poisson_part(derive(words, FAMILY), lam + 0.0, 0, trace)


BRANCHES = {
    *POISSON_BRANCHES,
    "poisson k = 0 accept",
    "poisson k = 0 reject",
    "poisson attempt 4",
}

REQUESTS = [
    Request(
        "mean 10",
        (10.0,),
        offset=209103,
        samples=300,
        reaches=("poisson k = 0 accept", "poisson k = 0 reject"),
    ),
    Request(
        "just below 10",
        (math.nextafter(10, 0),),
        offset=ACROSS_BLOCKS,
        samples=300,
        dtype=I64,
    ),
    Request("tightest envelope", (14.05,), offset=ACROSS_2_32, samples=300),
    Request("f32 small mean", (0.7,), offset=AT_THE_END, dtype=F32),
    Request("bf16", (1234.56,), samples=200, dtype=BF16),
    Request("f16 overflow", (65500.5,), dtype=F16, reaches=("F16 infinity",)),
    Request("mean minus zero", (-0.0,)),
    Request("smallest mean", (SMALLEST,), dtype=I64),
    Request("last mean with a fraction", (2.0**52 - 0.5,), samples=200),
    Request("largest int64 mean", (9.2e18,), samples=200, dtype=I64),
    Request("mean 1e30", (1e30,), samples=200),
    Request("largest mean", (LARGEST,)),
]

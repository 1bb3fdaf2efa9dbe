"""Inverse gamma."""

from composition import HIGH_CLAMP, compose, parts
from floats import F32, LARGEST, SMALLEST
from known import ACROSS_2_32, ACROSS_BLOCKS, AT_THE_END, Request
from parts import derive, gamma_attempts, gamma_branches, gamma_part
from philox import PhiloxWords

FAMILY = 3


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    shape, scale = request.operands
    words = derive(words, FAMILY)
    first, second = words.draw(0)
    g, m = gamma_part(words, shape, first, second, 0, trace)
    gf, ge = parts(g)
    sf, se = parts(scale)
    return compose(sf / gf, se - ge, -m * 2.0**64, request.log, trace)


BRANCHES = {
    *gamma_branches(0),
    HIGH_CLAMP,
    "log output",
    "F64 zero",
    "F64 subnormal",
    "F64 infinity",
}

REQUESTS = [
    Request("retries", (1.0, 0.7), offset=1550, samples=300, reaches=gamma_attempts(0)),
    Request("boosted", (0.4, 3.0), offset=ACROSS_BLOCKS),
    Request("log", (0.4, 3.0), offset=ACROSS_2_32, log=True),
    Request("f32", (300.5, 1.0), offset=AT_THE_END, dtype=F32),
    Request("overflow", (0.001, SMALLEST), samples=200, reaches=(HIGH_CLAMP,)),
    Request("underflow", (2.5, SMALLEST), reaches=("F64 zero", "F64 subnormal")),
    Request("largest operands", (LARGEST, LARGEST)),
    Request("smallest shape", (SMALLEST, 1.0)),
    Request("log of a tiny shape", (1e-300, LARGEST), log=True),
    Request("overflowing log", (1e-308, SMALLEST), log=True, reaches=("F64 infinity",)),
]

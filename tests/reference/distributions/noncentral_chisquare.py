"""Noncentral chi-squared: a gamma whose shape has a Poisson count added to it."""

from composition import LOW_CLAMP, compose, half, parts
from floats import BF16, F32, LARGEST, SMALLEST
from known import ACROSS_2_32, ACROSS_BLOCKS, AT_THE_END, Request
from parts import (
    POISSON_BRANCHES,
    derive,
    gamma_attempts,
    gamma_branches,
    gamma_part,
    poisson_part,
)
from philox import PhiloxWords

FAMILY = 12


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    df, nonc = request.operands
    words = derive(words, FAMILY)
    first, second = words.draw(0)
    shape = half(df) + poisson_part(words, nonc * 0.5 + 0.0, 1, trace)
    g, m = gamma_part(words, shape, first, second, 0, trace)
    gf, ge = parts(g)
    return compose(gf, ge + 1, m * 2.0**64, request.log, trace)


BRANCHES = {
    *gamma_branches(0),
    *POISSON_BRANCHES,
    LOW_CLAMP,
    "log output",
    "F64 zero",
    "F64 infinity",
    "F64 minus infinity",
}

REQUESTS = [
    Request("retries", (2.0, 0.3), offset=66, samples=300, reaches=gamma_attempts(0)),
    Request("rejection", (3.0, 23.0), offset=ACROSS_BLOCKS, samples=300),
    Request("log", (0.5, 1.5), offset=ACROSS_2_32, log=True),
    Request("f32", (0.7, 1e4), offset=AT_THE_END, dtype=F32),
    Request("nonc minus zero", (0.002, -0.0), samples=200, reaches=("poisson mean 0",)),
    Request("smallest df", (SMALLEST, 2.0), reaches=(LOW_CLAMP,)),
    Request("log of the smallest df", (SMALLEST, 2.0), log=True),
    Request("smallest nonc", (1.0, SMALLEST), dtype=BF16),
    Request("huge nonc", (1.0, 1e20)),
    Request("largest operands", (LARGEST, LARGEST), reaches=("F64 infinity",)),
    Request("log of the largest operands", (LARGEST, LARGEST), log=True),
]

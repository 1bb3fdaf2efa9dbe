"""Negative binomial: a Poisson count with a gamma mean."""

import math

from composition import (
    LOW_CLAMP,
    parts,
    scaled,
    times_exp,
)
from floats import F16, I64, LARGEST, SMALLEST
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

FAMILY = 11


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    n, p = request.operands
    words = derive(words, FAMILY)
    first, second = words.draw(0)
    g, m = gamma_part(words, n, first, second, 0, trace)
    gf, ge = parts(g)
    pf, pe = parts(p)
    mean = scaled(*times_exp(gf * ((1 - p) / pf), ge - pe, m * 2.0**64, trace))
    return poisson_part(words, mean, 1, trace)


BRANCHES = {*gamma_branches(0), *POISSON_BRANCHES, LOW_CLAMP, "poisson infinite mean"}

REQUESTS = [
    Request("retries", (1.0, 0.05), offset=906, samples=300, reaches=gamma_attempts(0)),
    Request("int64", (12.5, 0.5), offset=ACROSS_BLOCKS, samples=300, dtype=I64),
    Request("boosted int64", (0.4, 1e-12), offset=ACROSS_2_32, dtype=I64),
    Request("f16", (3.0, 1e-4), offset=AT_THE_END, dtype=F16),
    Request("p 1", (5.0, 1.0), reaches=("poisson mean 0",)),
    Request("p just below 1", (1e17, math.nextafter(1, 0))),
    Request(
        "smallest p",
        (0.001, SMALLEST),
        samples=200,
        reaches=(LOW_CLAMP, "poisson infinite mean"),
    ),
    Request("smallest operands", (SMALLEST, SMALLEST)),
    Request("largest n", (LARGEST, 0.75)),
    Request(
        "means around the largest",
        (2.0, 1e-308),
        reaches=("poisson huge mean", "poisson infinite mean"),
    ),
]

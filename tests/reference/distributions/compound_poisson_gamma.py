"""Compound Poisson-gamma: the sum of a Poisson count of gammas."""

import math

from composition import (
    LOW_CLAMP,
    compose,
    parts,
)
from floats import F16, LARGEST, SMALLEST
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

FAMILY = 13


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    lam, shape, scale = request.operands
    words = derive(words, FAMILY)
    n = poisson_part(words, lam + 0.0, 1, trace)
    sf, se = parts(scale)
    if math.isinf(n * shape):
        trace.add("infinite shape")
        (nf, ne), (af, ae) = parts(n), parts(shape)
        return compose(nf * af * sf, ne + ae + se, 0.0, request.log, trace)
    first, second = words.draw(0)
    g, m = gamma_part(words, n * shape, first, second, 0, trace)
    gf, ge = parts(g)
    return compose(gf * sf, ge + se, m * 2.0**64, request.log, trace)


BRANCHES = {
    *gamma_branches(0),
    *POISSON_BRANCHES,
    LOW_CLAMP,
    "gamma 0 shape 0",
    "infinite shape",
    "log output",
    "F64 zero",
    "F64 subnormal",
    "F64 infinity",
    "F64 minus infinity",
}

REQUESTS = [
    Request(
        "retries", (11.5, 0.1, 0.7), offset=135, samples=300, reaches=gamma_attempts(0)
    ),
    Request(
        "some counts of 0",
        (1.5, 0.4, 3.0),
        offset=ACROSS_BLOCKS,
        reaches=("gamma 0 shape 0",),
    ),
    Request("log", (3.0, 0.3, 0.1), offset=ACROSS_2_32, log=True),
    Request("f16", (250.0, 2.5, 0.3), offset=AT_THE_END, dtype=F16),
    Request("lam minus zero", (-0.0, LARGEST, LARGEST), reaches=("poisson mean 0",)),
    Request("small shape at the largest scale", (2.0, 0.0005, LARGEST), samples=200),
    Request("smallest scale", (2.0, 1.0, SMALLEST), reaches=("F64 subnormal",)),
    Request(
        "some infinite shapes",
        (3.0, 6e307, 1e-300),
        reaches=("infinite shape", "gamma 0 plain"),
    ),
    Request("overflow", (1e18, 1e300, 1.0), reaches=("infinite shape", "F64 infinity")),
    Request(
        "log of the largest operands",
        (LARGEST, LARGEST, LARGEST),
        log=True,
        reaches=("infinite shape",),
    ),
    Request("largest lam and smallest shape", (LARGEST, SMALLEST, 1.0), log=True),
]

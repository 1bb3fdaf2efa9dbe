"""Compound Poisson-gamma: the sum of a Poisson number of gamma variates."""

import math

from floats import BF16, F16, F32, LARGEST, SMALLEST
from known import Request
from part_branches import of_gamma, of_poisson
from parts import derived, gamma_part
from philox import PhiloxWords
from poisson_part import poisson_part
from scaling import compose, parts

FAMILY = 13
OUTPUTS = ("log",)


def sample(
    words: PhiloxWords,
    lam: float,
    shape: float,
    scale: float,
    log_output: bool,
    trace: set[str],
) -> float:
    words = derived(words, FAMILY)
    sf, se = parts(scale)
    n = poisson_part(words, lam + 0, 1, trace)
    if math.isinf(n * shape):
        trace.add("infinite shape")
        nf, ne = parts(n)
        af, ae = parts(shape)
        return compose(nf * af * sf, ne + ae + se, 0.0, log_output, trace)
    g, m = gamma_part(words, n * shape, *words.draw(0), 0, trace)
    gf, ge = parts(g)
    return compose(gf * sf, ge + se, m * 2.0**64, log_output, trace)


BRANCHES = of_gamma(0) | of_poisson(1) | {"gamma 0: shape 0", "-4096 bound"}

REQUESTS = [
    Request("mean 10", (10.0, 0.11, 0.3), samples=2048).around(
        8240, "poisson 1: k = 0 accept"
    ),
    Request("log", (1.5, 0.4, 3.0), log=True).reaching("F64 minus infinity"),
    Request("tiny shape at the largest scale", (3.0, 0.0003, LARGEST)),
    Request("shapes that overflow", (3.0, LARGEST / 2.5, 1e-300)).reaching(
        "infinite shape", "gamma 0: large d"
    ),
    Request(
        "log of the largest and smallest", (LARGEST, LARGEST, SMALLEST), log=True
    ).reaching("infinite shape"),
    Request("f32 at mean 0", (0.0, 2.0, LARGEST), dtype=F32).reaching("F32 zero"),
    Request("f16", (14.05, 2.3335, 1.0), dtype=F16).around(
        5104, "gamma 0: wedge reject"
    ),
    Request("bf16 up to index 2^56", (0.7, 2.0, 5.0), dtype=BF16).at_the_end(),
]

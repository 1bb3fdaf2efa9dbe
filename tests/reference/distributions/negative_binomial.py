"""Negative binomial: a Poisson count whose mean is a gamma variate."""

from floats import BF16, F16, F32, I64, LARGEST, SMALLEST
from known import Request
from part_branches import of_gamma, of_poisson
from parts import derived, gamma_part
from philox import PhiloxWords
from poisson_part import poisson_part
from scaling import parts, scaled, times_exp

FAMILY = 11
OUTPUTS = ("int64",)


def sample(
    words: PhiloxWords, n: float, p: float, log_output: bool, trace: set[str]
) -> float:
    words = derived(words, FAMILY)
    g, m = gamma_part(words, n, *words.draw(0), 0, trace)
    gf, ge = parts(g)
    pf, pe = parts(p)
    mean = scaled(*times_exp(gf * ((1 - p) / pf), ge - pe, m * 2.0**64, trace))
    return poisson_part(words, mean, 1, trace)


BRANCHES = of_gamma(0) | of_poisson(1) | {"-4096 bound"}

REQUESTS = [
    Request("means around 10", (1000.0, 0.99), samples=2048, dtype=I64).around(
        12951, "poisson 1: k = 0 accept"
    ),
    Request("n 1", (1.0, 0.05), samples=1024).around(
        4292, "gamma 0: full reject, k = 0"
    ),
    Request("counts above 2^53", (2.5, 1e-16), dtype=I64).reaching(
        "poisson 1: k rounded"
    ),
    Request("tiny n at the smallest p", (0.001, SMALLEST)).reaching(
        "poisson 1: infinite mean", "poisson 1: mean 0"
    ),
    Request("largest n", (LARGEST, 0.75)),
    Request("f32 at p 1", (3.0, 1.0), dtype=F32).reaching("poisson 1: mean 0"),
    Request("f16 overflow", (0.5, 1e-5), dtype=F16).reaching("F16 infinity"),
    Request("bf16 up to index 2^56", (5.0, 0.3), dtype=BF16).at_the_end(),
]

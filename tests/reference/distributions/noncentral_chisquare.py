"""Noncentral chi-squared: a gamma variate whose shape has a Poisson count added."""

from floats import BF16, F16, F32, LARGEST, SMALLEST
from known import Request
from part_branches import of_gamma, of_poisson
from parts import derived, gamma_part
from philox import PhiloxWords
from poisson_part import poisson_part
from scaling import compose, half, parts

FAMILY = 12
OUTPUTS = ("log",)


def sample(
    words: PhiloxWords, df: float, nonc: float, log_output: bool, trace: set[str]
) -> float:
    words = derived(words, FAMILY)
    shape = half(df, trace) + poisson_part(words, nonc * 0.5 + 0, 1, trace)
    g, m = gamma_part(words, shape, *words.draw(0), 0, trace)
    gf, ge = parts(g)
    return compose(gf, ge + 1, m * 2.0**64, log_output, trace)


BRANCHES = of_gamma(0) | of_poisson(1) | {"-4096 bound"}

REQUESTS = [
    Request("nonc 20", (3.0, 20.0), samples=1024).around(
        84532, "poisson 1: k = 0 accept"
    ),
    Request("log", (0.3, 0.7), samples=1024, log=True).around(
        19689, "gamma 0: later wedge reject"
    ),
    Request("smallest df", (SMALLEST, 1.0)).reaching("half limited", "F64 zero"),
    Request("nonc minus 0", (2.0, -0.0)).around(15575, "gamma 0: ends on attempt 3"),
    Request("log at the largest df and nonc", (LARGEST, LARGEST), log=True),
    Request("f32", (1.0, 1e6), dtype=F32),
    Request("f16", (5.0, 28.1), dtype=F16),
    Request("bf16 log up to index 2^56", (1.0, 3.0), dtype=BF16, log=True).at_the_end(),
]

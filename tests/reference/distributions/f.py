"""Fisher and Snedecor's F."""

from floats import BF16, F16, F32, LARGEST, SMALLEST
from known import Request
from part_branches import of_gamma
from parts import derived, gamma_part
from philox import PhiloxWords
from scaling import compose, half, parts

FAMILY = 7
OUTPUTS = ("log",)


def sample(
    words: PhiloxWords, dfnum: float, dfden: float, log_output: bool, trace: set[str]
) -> float:
    words = derived(words, FAMILY)
    first, second = words.draw(0)
    third, fourth = words.draw(1)
    a, b = half(dfnum, trace), half(dfden, trace)
    g1, m1 = gamma_part(words, a, first, third, 0, trace)
    g2, m2 = gamma_part(words, b, second, fourth, 1, trace)
    g1f, g1e = parts(g1)
    g2f, g2e = parts(g2)
    af, ae = parts(a)
    bf, be = parts(b)
    fraction, exponent = g1f / g2f * (bf / af), g1e - g2e + (be - ae)
    return compose(fraction, exponent, (m1 - m2) * 2.0**64, log_output, trace)


BRANCHES = of_gamma(0) | of_gamma(1) | {"-4096 bound", "+4096 bound"}

REQUESTS = [
    Request("small dfs", (2.3, 2.0), samples=2048).around(
        6457, "gamma 1: full reject, k = 0"
    ),
    Request("log", (0.7, 200.0), log=True).around(
        524305, "gamma 1: positive tail reject"
    ),
    Request("tiny dfs", (0.001, 0.002)).reaching("F64 zero", "F64 infinity"),
    Request("log at the smallest dfs", (SMALLEST, 3 * SMALLEST), log=True).reaching(
        "half limited", "F64 infinity", "F64 minus infinity"
    ),
    Request("largest dfden", (200.0, LARGEST)).around(
        696830, "gamma 0: negative tail reject"
    ),
    Request("f32 at the largest dfnum", (LARGEST, 1.0), dtype=F32),
    Request("f16", (2.0, 5.0), dtype=F16).around(2867718, "gamma 0: later tail reject"),
    Request("bf16 log up to index 2^56", (5.0, 9.0), dtype=BF16, log=True).at_the_end(),
]

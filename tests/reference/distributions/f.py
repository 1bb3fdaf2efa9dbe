"""Fisher's F."""

from composition import HIGH_CLAMP, LOW_CLAMP, compose, half, parts
from floats import BF16, F32, LARGEST, SMALLEST
from known import ACROSS_2_32, ACROSS_BLOCKS, AT_THE_END, Request
from parts import derive, gamma_attempts, gamma_branches, gamma_part
from philox import PhiloxWords

FAMILY = 7


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    a, b = map(half, request.operands)
    words = derive(words, FAMILY)
    (first, second), (third, fourth) = words.draw(0), words.draw(1)
    g1, m1 = gamma_part(words, a, first, third, 0, trace)
    g2, m2 = gamma_part(words, b, second, fourth, 1, trace)
    (g1f, g1e), (g2f, g2e) = parts(g1), parts(g2)
    (af, ae), (bf, be) = parts(a), parts(b)
    e = g1e - g2e + (be - ae)
    return compose(g1f / g2f * (bf / af), e, (m1 - m2) * 2.0**64, request.log, trace)


BRANCHES = {
    *gamma_branches(0, 1),
    LOW_CLAMP,
    HIGH_CLAMP,
    "log output",
    "F64 zero",
    "F64 subnormal",
    "F64 infinity",
    "F64 minus infinity",
}

REQUESTS = [
    Request(
        "retries", (2.0, 2.1), offset=14721, samples=300, reaches=gamma_attempts(0, 1)
    ),
    Request("both boosted", (1.0, 0.7), offset=ACROSS_BLOCKS),
    Request("log", (5.0, 1.3), offset=ACROSS_2_32, log=True),
    Request("bf16", (1.5, 700.0), offset=AT_THE_END, dtype=BF16),
    Request(
        "small dfs",
        (0.0015, 0.001),
        samples=300,
        reaches=(LOW_CLAMP, HIGH_CLAMP, "F64 subnormal"),
    ),
    Request("smallest dfs", (SMALLEST, 3 * SMALLEST)),
    Request("log of the smallest dfs", (3 * SMALLEST, SMALLEST), log=True),
    Request("log of tiny dfs", (1e-300, 3e-300), log=True),
    Request("largest dfs", (LARGEST, LARGEST)),
    Request("largest dfden", (0.1, LARGEST)),
    Request("f32 log at the largest dfnum", (LARGEST, 3.0), dtype=F32, log=True),
]

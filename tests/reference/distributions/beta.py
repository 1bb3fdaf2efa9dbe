"""Beta."""

from composition import HIGH_CLAMP, LOW_CLAMP, log1p, parts, scaled, times_exp
from elementary import log
from floats import BF16, F16, LARGEST, SMALLEST
from known import ACROSS_2_32, ACROSS_BLOCKS, AT_THE_END, Request
from parts import derive, gamma_attempts, gamma_branches, gamma_part
from philox import PhiloxWords

FAMILY = 4


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    a, b = request.operands
    words = derive(words, FAMILY)
    (first, second), (third, fourth) = words.draw(0), words.draw(1)
    g1, m1 = gamma_part(words, a, first, third, 0, trace)
    g2, m2 = gamma_part(words, b, second, fourth, 1, trace)
    (g1f, g1e), (g2f, g2e) = parts(g1), parts(g2)
    t = (m1 - m2) * 2.0**64
    f, n = times_exp(g1f, g1e - g2e, t, trace)
    if request.log:
        trace.add("log, n < 0" if n < 0 else "log, n >= 0")
        if n < 0:
            return log(g1f / g2f, g1e - g2e) + t - log1p(scaled(f / g2f, n))
        return 0 - log1p(scaled(g2f / f, -n))
    trace.add("n < -200" if n < -200 else "n > 200" if n > 200 else "n within 200")
    s = f * 2.0 ** min(max(n, -200), 200)
    return scaled(s / (s + g2f), min(n + 200, 0))


BRANCHES = {
    *gamma_branches(0, 1),
    LOW_CLAMP,
    HIGH_CLAMP,
    "log, n < 0",
    "log, n >= 0",
    "n < -200",
    "n > 200",
    "n within 200",
    "F64 zero",
    "F64 subnormal",
    "F64 minus subnormal",
    "F64 minus infinity",
}

REQUESTS = [
    Request(
        "retries", (1.0, 1.05), offset=9681, samples=300, reaches=gamma_attempts(0, 1)
    ),
    Request("both boosted", (0.5, 0.3), offset=ACROSS_BLOCKS),
    Request("log", (2.5, 0.7), offset=ACROSS_2_32, log=True),
    Request("f16", (0.2, 400.0), offset=AT_THE_END, dtype=F16),
    Request(
        "small shapes",
        (0.001, 0.0012),
        samples=300,
        reaches=(LOW_CLAMP, HIGH_CLAMP, "n < -200", "n > 200", "F64 subnormal"),
    ),
    Request(
        "log of small shapes",
        (0.001, 0.0012),
        samples=300,
        log=True,
        reaches=(LOW_CLAMP, HIGH_CLAMP, "F64 minus subnormal"),
    ),
    Request("smallest shapes", (SMALLEST, 2 * SMALLEST)),
    Request("log of the smallest shapes", (2 * SMALLEST, SMALLEST), log=True),
    Request("largest shapes", (LARGEST, LARGEST)),
    Request("largest b", (0.9, LARGEST)),
    Request("log at the largest a", (LARGEST, 1.5), log=True),
    Request("bf16 log of a tiny a", (1e-30, 3.0), dtype=BF16, log=True),
]

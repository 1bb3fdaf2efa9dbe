"""Beta."""

from elementary import log
from floats import BF16, F16, F32, LARGEST, SMALLEST
from known import Request
from part_branches import of_gamma
from parts import derived, gamma_part
from philox import PhiloxWords
from scaling import log1p, parts, scaled, times_exp

FAMILY = 4
OUTPUTS = ("log",)


def sample(
    words: PhiloxWords, a: float, b: float, log_output: bool, trace: set[str]
) -> float:
    words = derived(words, FAMILY)
    first, second = words.draw(0)
    third, fourth = words.draw(1)
    g1, m1 = gamma_part(words, a, first, third, 0, trace)
    g2, m2 = gamma_part(words, b, second, fourth, 1, trace)
    g1f, g1e = parts(g1)
    g2f, g2e = parts(g2)
    t = (m1 - m2) * 2.0**64
    f, n = times_exp(g1f, g1e - g2e, t, trace)
    if log_output:
        trace.add("log, n < 0" if n < 0 else "log, n >= 0")
        if n < 0:
            return log(g1f / g2f, g1e - g2e) + t - log1p(scaled(f / g2f, n))
        return 0 - log1p(scaled(g2f / f, -n))
    trace.add("n < -200" if n < -200 else "n > 200" if n > 200 else "n within 200")
    s = f * 2.0 ** min(max(n, -200), 200)
    return scaled(s / (s + g2f), min(n + 200, 0))


BRANCHES = of_gamma(0) | of_gamma(1) | {"log, n < 0", "log, n >= 0", "n within 200"}

_CLAMPS = ("n < -200", "n > 200", "-4096 bound", "+4096 bound")

REQUESTS = [
    Request("a and b 1", (1.0, 1.0), samples=2048).around(
        274902, "gamma 1: later tail accept"
    ),
    Request("log", (0.4, 1.1644), log=True).around(
        11508, "gamma 1: later wedge accept"
    ),
    Request("tiny a and b", (0.001, 0.0007), samples=1024).reaching(
        *_CLAMPS, "F64 subnormal"
    ),
    Request("log of tiny a and b", (0.002, 0.001), log=True).around(
        4980, "gamma 1: later wedge reject"
    ),
    Request("largest b", (100.0, LARGEST)).around(
        15913, "gamma 0: positive tail accept"
    ),
    Request("f32", (1e3, 300.0), dtype=F32).around(
        6327, "gamma 1: positive tail accept"
    ),
    Request("f16", (2.3335, 100.0), dtype=F16).around(
        1469441, "gamma 1: negative tail reject"
    ),
    Request(
        "bf16 log at the smallest a and b", (SMALLEST, SMALLEST), dtype=BF16, log=True
    )
    .at_the_end()
    .reaching("Bf16 zero", "Bf16 minus infinity"),
]

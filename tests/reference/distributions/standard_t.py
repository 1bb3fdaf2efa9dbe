"""Student's t."""

import math

from floats import BF16, F16, F32, LARGEST, SMALLEST
from known import Request
from part_branches import of_gamma, of_normal
from parts import derived, gamma_part, normal_part
from philox import PhiloxWords
from scaling import compose, half, parts

FAMILY = 6
OUTPUTS = ()


def sample(words: PhiloxWords, df: float, log_output: bool, trace: set[str]) -> float:
    words = derived(words, FAMILY)
    first, second = words.draw(0)
    fourth = words.draw(1)[1]
    shape = half(df, trace)
    z = normal_part(words, first, 0, trace)
    g, m = gamma_part(words, shape, second, fourth, 1, trace)
    gf, ge = parts(g)
    af, ae = parts(shape)
    e = (ae - ge) // 2
    if ae - ge < 0 and (ae - ge) % 2:
        trace.add("odd negative exponent")
    root = math.sqrt(af / gf * 2.0 ** (ae - ge - 2 * e))
    x = compose(abs(z) * root, e, -m * 2.0**63, False, trace)
    return -x if z < 0 else x


BRANCHES = of_normal(0) | of_gamma(1) | {"odd negative exponent", "+4096 bound"}

REQUESTS = [
    Request("df 2", (2.0,), samples=2048).around(13813, "gamma 1: ends on attempt 3"),
    Request("df 1", (1.0,)).around(62786, "normal 0: negative tail accept"),
    Request("df 0.002", (0.002,)).reaching("F64 infinity", "F64 minus infinity"),
    Request("smallest df", (SMALLEST,)).reaching("half limited"),
    Request("largest df", (LARGEST,)).around(42705, "normal 0: later wedge reject"),
    Request("f32", (700.0,), dtype=F32).around(27483, "gamma 1: negative tail accept"),
    Request("f16", (2.5,), dtype=F16).around(23149286, "gamma 1: later tail reject"),
    Request("bf16 up to index 2^56", (0.3,), dtype=BF16).at_the_end(),
]

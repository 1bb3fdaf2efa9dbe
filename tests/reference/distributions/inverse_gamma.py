"""Inverse gamma."""

from floats import BF16, F16, F32, LARGEST, SMALLEST
from known import Request
from part_branches import of_gamma
from parts import derived, gamma_part
from philox import PhiloxWords
from scaling import compose, parts

FAMILY = 3
OUTPUTS = ("log",)


def sample(
    words: PhiloxWords, shape: float, scale: float, log_output: bool, trace: set[str]
) -> float:
    words = derived(words, FAMILY)
    g, m = gamma_part(words, shape, *words.draw(0), 0, trace)
    gf, ge = parts(g)
    sf, se = parts(scale)
    return compose(sf / gf, se - ge, -m * 2.0**64, log_output, trace)


BRANCHES = of_gamma(0) | {"+4096 bound"}

REQUESTS = [
    Request("shape 1", (1.0, 0.3), samples=2048).around(
        220015, "gamma 0: later tail accept"
    ),
    Request("log below shape 1", (0.1, 3.0), log=True).around(
        6185, "gamma 0: later wedge accept"
    ),
    Request("tiny shape and scale", (0.001, SMALLEST)).reaching(
        "F64 subnormal", "F64 infinity"
    ),
    Request("log overflow", (1e-308, LARGEST), log=True).reaching("F64 infinity"),
    Request("largest shape and scale", (LARGEST, LARGEST)),
    Request("f32", (300.0, 7.0), dtype=F32).around(
        26083, "gamma 0: negative tail accept"
    ),
    Request("f16", (100.0, 1.0), dtype=F16).around(
        792080, "gamma 0: positive tail reject"
    ),
    Request("bf16 up to index 2^56", (2.3335, 1.0), dtype=BF16).at_the_end(),
]

"""Normal."""

from floats import BF16, F16, F32, LARGEST, SMALLEST, fma
from known import Request
from part_branches import of_normal
from parts import derived, normal_part
from philox import PhiloxWords

FAMILY = 8
OUTPUTS = ()


def sample(
    words: PhiloxWords, loc: float, scale: float, log_output: bool, trace: set[str]
) -> float:
    words = derived(words, FAMILY)
    return fma(normal_part(words, words.shared(0), 0, trace), scale, loc)


BRANCHES = of_normal(0)

REQUESTS = [
    Request("standard", (0.0, 1.0), samples=2048).around(
        248575, "normal 0: positive tail accept"
    ),
    Request("shifted", (-1.7, 0.3)).around(3364425, "normal 0: later tail accept"),
    Request("narrow", (1e10, 1e-3)).around(436414, "normal 0: later wedge accept"),
    Request("smallest scale", (0.0, SMALLEST))
    .around(1444408, "normal 0: positive tail reject")
    .reaching("F64 zero", "F64 minus zero", "F64 minus subnormal"),
    Request("largest loc and scale", (-LARGEST, LARGEST), samples=512).reaching(
        "F64 infinity", "F64 minus infinity"
    ),
    Request("f32", (1.0, 3.0), dtype=F32).around(
        693239404, "normal 0: later tail reject"
    ),
    Request("f16", (0.0, 3e4), dtype=F16).around(
        922189, "normal 0: negative tail reject"
    ),
    Request("bf16 up to index 2^56", (0.5, 2.0), samples=600, dtype=BF16).at_the_end(),
]

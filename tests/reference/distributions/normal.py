"""Normal."""

from floats import BF16, F16, F32, LARGEST, SMALLEST, fma
from known import ACROSS_2_32, ACROSS_BLOCKS, AT_THE_END, Request
from parts import derive, normal_part
from philox import PhiloxWords

FAMILY = 8


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    loc, scale = request.operands
    words = derive(words, FAMILY)
    return fma(normal_part(words, words.shared(0), 0, trace), scale, loc)


BRANCHES = {
    *(
        f"normal {place} {verdict}"
        for place in ("wedge", "positive tail", "negative tail")
        for verdict in ("accept", "reject")
    ),
    *(f"normal ends on attempt {j}" for j in range(3)),
    *(
        f"F64 {sign}{kind}"
        for sign in ("", "minus ")
        for kind in ("zero", "subnormal", "infinity")
    ),
}

REQUESTS = [
    Request(
        "standard",
        (0.0, 1.0),
        offset=71018,
        samples=2400,
        reaches=(
            "normal wedge accept",
            "normal wedge reject",
            "normal positive tail accept",
        ),
    ),
    Request(
        "negative tail hit",
        (1.5, 0.3),
        offset=200710,
        samples=64,
        reaches=("normal negative tail accept",),
    ),
    Request(
        "positive tail miss",
        (-7.0, 2.5),
        offset=880621,
        samples=64,
        reaches=("normal positive tail reject",),
    ),
    Request(
        "negative tail miss",
        (1e9, 0.1),
        offset=885280,
        samples=64,
        reaches=("normal negative tail reject",),
    ),
    Request(
        "three attempts",
        (0.0, 1.0),
        offset=381745,
        samples=64,
        reaches=("normal ends on attempt 2",),
    ),
    Request("f32", (0.1, 3.0), offset=ACROSS_2_32, samples=300, dtype=F32),
    Request("f16", (-100.0, 4e4), offset=AT_THE_END, dtype=F16),
    Request("bf16", (0.0, 1.0), offset=ACROSS_BLOCKS, dtype=BF16),
    Request(
        "scale 0 at minus zero", (-0.0, 0.0), reaches=("F64 zero", "F64 minus zero")
    ),
    Request("smallest scale", (0.0, SMALLEST)),
    Request("largest operands", (-LARGEST, LARGEST), samples=200),
]

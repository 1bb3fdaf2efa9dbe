"""Dirichlet, whose sample is a whole row."""

from composition import LOW_CLAMP, log1p, parts, scaled, times_exp
from elementary import log
from floats import BF16, F16, F32, LARGEST, SMALLEST
from known import ACROSS_2_32, ACROSS_BLOCKS, AT_THE_END, Request
from parts import derive, gamma_branches, gamma_part
from philox import PhiloxWords

FAMILY = 5


SMALL = (0.001, 0.002, 0.0015, 0.001)
MIXED = (0.5, 1.0, 2.5, 0.05)

# The largest weight, and the sum of the others.
Sum = tuple[float, float]


def gammas(
    words: PhiloxWords, request: Request, trace: set[str]
) -> list[tuple[float, float]]:
    """The g and m of each component."""
    words = derive(words, FAMILY)
    drawn = []
    for k in range(request.width):
        own = words._replace(stream=words.stream ^ k)
        first, second = own.draw(0)
        drawn.append(gamma_part(own, request.operands[k % 4], first, second, 0, trace))
    return drawn


def add(left: Sum, right: Sum) -> Sum:
    (top1, rest1), (top2, rest2) = left, right
    return max(top1, top2), (rest1 + rest2) + min(top1, top2)


def summed(weights: list[float]) -> Sum:
    total = (0.0, 0.0)
    for c in range(16):
        column = (0.0, 0.0)
        for w in weights[c::16]:
            column = add(column, (w, 0.0))
        total = add(total, column)
    return total


def row(words: PhiloxWords, request: Request, trace: set[str]) -> list[float]:
    drawn = gammas(words, request, trace)
    largest = max(m for _, m in drawn)
    terms = [(*parts(g), (m - largest) * 2.0**64) for g, m in drawn]
    products = [times_exp(gf, ge - 64, t, trace) for gf, ge, t in terms]
    weights = [scaled(f, n) for f, n in products]
    top, rest = summed(weights)
    total_f, total_e = parts(top + rest)
    if request.log and weights.count(top) > 1:
        trace.add("log, tie for top")

    values = []
    for (gf, ge, t), (f, n), w in zip(terms, products, weights, strict=True):
        if request.log and w == top:
            trace.add("log, w = top")
            values.append(0 - log1p(rest / top))
        elif request.log:
            trace.add("log, w < top")
            values.append(log(gf / total_f, ge - 64 - total_e) + t)
        elif w >= 2.0**-1000:
            trace.add("w >= 2^-1000")
            values.append(w / (top + rest))
        else:
            values.append(scaled(f / total_f, n - total_e))
            trace.add(f"w < 2^-1000, {'above 0' if values[-1] else '0'}")
    return values


BRANCHES = {
    *gamma_branches(0),
    LOW_CLAMP,
    "gamma 0 shape 0",
    "log, w = top",
    "log, w < top",
    "log, tie for top",
    "w >= 2^-1000",
    "w < 2^-1000, above 0",
    "w < 2^-1000, 0",
    "F64 subnormal",
    "F64 minus infinity",
}

REQUESTS = [
    Request("width 1", (0.3, 0.3, 0.3, 0.3), samples=64, width=1),
    Request("log of width 1", (SMALLEST,) * 4, samples=64, log=True, width=1),
    Request(
        "small concentrations",
        SMALL,
        offset=ACROSS_BLOCKS,
        samples=200,
        width=3,
        reaches=(LOW_CLAMP, "w < 2^-1000, above 0", "F64 subnormal"),
    ),
    Request("log of small concentrations", SMALL, offset=AT_THE_END, log=True, width=3),
    Request(
        "width 17 with zeros",
        (0.0, 1.0, 0.2, 300.0),
        offset=2**32 - 9,
        samples=20,
        width=17,
    ),
    Request(
        "log of width 70 with zeros",
        (0.5, 2.0, 0.0, 0.01),
        offset=2040,
        samples=12,
        log=True,
        width=70,
    ),
    Request(
        "f32 of width 300", MIXED, offset=2**56 - 3, samples=3, dtype=F32, width=300
    ),
    Request("width 1500", MIXED, offset=7, samples=2, width=1500),
    Request(
        "smallest concentrations",
        (SMALLEST, 0.0, 2 * SMALLEST, SMALLEST),
        samples=20,
        width=17,
    ),
    Request(
        "largest concentrations", (LARGEST, 0.5, 1e300, SMALLEST), samples=4, width=70
    ),
    Request(
        "log of the largest concentrations",
        (LARGEST, 1e-300, 1.0, 1e308),
        samples=8,
        log=True,
        width=17,
        reaches=("log, tie for top",),
    ),
    Request("first component", MIXED, offset=ACROSS_BLOCKS, width=3, component=0),
    Request(
        "f16 log of the last component",
        MIXED,
        offset=ACROSS_2_32,
        samples=64,
        dtype=F16,
        log=True,
        width=17,
        component=16,
    ),
    Request(
        "bf16 component of width 70",
        MIXED,
        offset=2040,
        samples=16,
        dtype=BF16,
        width=70,
        component=37,
    ),
]

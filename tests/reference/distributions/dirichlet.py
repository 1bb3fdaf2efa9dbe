"""Dirichlet. A sample is a row."""

from collections.abc import Sequence
from typing import Any

from elementary import log
from floats import BF16, F16, F32, LARGEST, SMALLEST
from known import Request
from part_branches import of_gamma
from parts import derived, gamma_part
from philox import PhiloxWords
from scaling import log1p, parts, scaled, times_exp

FAMILY = 5
OUTPUTS = ("log",)
COLUMNS = 16

# The largest weight, and the sum of the others.
Sum = tuple[float, float]


def _add(left: Sum, right: Sum) -> Sum:
    (top1, rest1), (top2, rest2) = left, right
    return max(top1, top2), (rest1 + rest2) + min(top1, top2)


def _total(weights: list[float]) -> Sum:
    total = 0.0, 0.0
    for c in range(COLUMNS):
        column = 0.0, 0.0
        for w in weights[c::COLUMNS]:
            column = _add(column, (w, 0.0))
        total = _add(total, column)
    return total


def row(
    words: PhiloxWords, alpha: Sequence[float], log_output: bool, trace: set[str]
) -> list[float]:
    words = derived(words, FAMILY)
    variates = []
    for k, shape in enumerate(alpha):
        own = words._replace(stream=words.stream ^ k)
        variates.append(gamma_part(own, shape, *own.draw(0), 0, trace))
    largest = max(m for _, m in variates)
    terms = [(*parts(g), (m - largest) * 2.0**64) for g, m in variates]
    unscaled = [times_exp(gf, ge - 64, t, trace) for gf, ge, t in terms]
    weights = [scaled(f, n) for f, n in unscaled]
    top, rest = _total(weights)
    sf, se = parts(top + rest)
    if weights.count(top) > 1:
        trace.add("tie for the top")

    result = []
    for (gf, ge, t), (f, n), w in zip(terms, unscaled, weights, strict=True):
        if log_output and w == top:
            branch, x = "log of the top", 0 - log1p(rest / top)
        elif log_output:
            branch, x = "log of another", log(gf / sf, ge - 64 - se) + t
        elif w >= 2.0**-1000:
            branch, x = "plain weight", w / (top + rest)
        else:
            x = scaled(f / sf, n - se)
            branch = "tiny weight" if w else "lost weight" if x else "zero weight"
        trace.add(branch)
        result.append(x)
    return result


def sample(words: PhiloxWords, *arguments: Any) -> list[float]:
    """`row`, with the concentrations one by one as other distributions' operands."""
    *alpha, log_output, trace = arguments
    return row(words, alpha, log_output, trace)


BRANCHES = of_gamma(0) | {
    "log of the top",
    "log of another",
    "plain weight",
    "-4096 bound",
}

_MIXED = (0.3, 1.0, 2.3335, 0.05)

REQUESTS = [
    Request("width 3", (1.0, 0.5, 2.3335), width=3, samples=600).around(
        37755, "gamma 0: positive tail accept"
    ),
    Request("log at width 1", (SMALLEST,), width=1, log=True).reaching("F64 zero"),
    Request("tiny weights", (0.001, 0.002, 0.0005), width=3).reaching(
        "tiny weight", "lost weight", "zero weight", "F64 subnormal"
    ),
    Request(
        "log with zeros", (0.01, 0.0, 0.003, 1e-300), width=17, samples=40, log=True
    ).reaching("gamma 0: shape 0", "F64 minus infinity"),
    Request("width 301", _MIXED, width=301, samples=6),
    Request(
        "last component of 17", _MIXED, width=17, component=16, offset=2000, samples=100
    ),
    Request(
        "log of the largest concentrations",
        (LARGEST, 1.0, 1e300, SMALLEST),
        width=17,
        samples=16,
        log=True,
    ).reaching("tie for the top"),
    Request(
        "f32 with zeros", (0.0, 300.0, 0.7, 0.0), width=17, samples=20, dtype=F32
    ).reaching("gamma 0: shape 0"),
    Request(
        "f16 log of one component",
        (2.0, 0.1, 5.0),
        width=3,
        component=1,
        dtype=F16,
        log=True,
    ),
    Request(
        "bf16 up to row 2^56", (1.0, 2.0, 3.0), width=3, samples=100, dtype=BF16
    ).at_the_end(),
]

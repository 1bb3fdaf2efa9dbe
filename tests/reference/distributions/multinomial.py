"""Multinomial. A sample is a row."""

from typing import Any

from binomial_part import binomial_count
from floats import BF16, F16, F32, I64
from known import Request
from part_branches import OF_BINOMIAL
from parts import derived
from philox import PhiloxWords

FAMILY = 16
OUTPUTS = ("int64",)


def _add(total: float, error: float, x: float) -> tuple[float, float]:
    new = total + x
    taken = new - total
    return new, error + ((total - (new - taken)) + (x - taken))


def sample(words: PhiloxWords, *arguments: Any) -> list[float]:
    """The chances come one by one, and then the trials."""
    *pvals, left, _, trace = arguments
    words = derived(words, FAMILY)
    total = error = 0.0
    for chance in pvals:
        total, error = _add(total, error, chance)
    counts = []
    for k, chance in enumerate(pvals):
        total, error = _add(total, error, -chance)
        others = max(total + error, 0.0) if any(pvals[k + 1 :]) else 0.0
        least = min(chance, others)
        q = least / (chance + others) if least > 0 else 0.0
        own = words._replace(stream=words.stream ^ k)
        counts.append(binomial_count(own, left, q, chance > others, trace))
        left -= counts[-1]
    return counts


BRANCHES = OF_BINOMIAL


def _of(name: str, n: float, *chances: float, width: int = 3, **more: Any) -> Request:
    return Request(name, (*chances, n), width=width, has_trials=True, **more)


REQUESTS = [
    _of("width 3", 60, 0.2, 0.5, 0.3, samples=600, dtype=I64),
    _of("width 1", 7, 1.0, 0.0, 0.0, width=1),
    _of("with zeros", 500, 0.0, 0.2, 0.0, width=15, samples=40),
    _of("most trials", 2.0**53, 1 - 2.0**-50, 2.0**-51, 2.0**-51),
    _of("no trials", 0, 0.2, 0.5, 0.3, samples=16),
    _of("width 300", 2000, 0.001, 0.002, 0.007, width=300, samples=6),
    _of("one component", 90, 0.1, 0.05, 0.1, width=12, component=7, offset=2000),
    _of("f32, past index 2^32", 1e9, 0.3, 0.3, 0.400001, offset=2**32 - 50, dtype=F32),
    _of("f16 of the last", 5000, 0.1, 0.2, 0.7, component=2, dtype=F16),
    _of("bf16 up to row 2^56", 9, 0.5, 0.25, 0.25, dtype=BF16).at_the_end(),
]

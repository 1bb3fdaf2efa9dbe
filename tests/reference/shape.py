"""The numbers of gamma's tails that follow from the shape alone."""

import math
from typing import NamedTuple

from elementary import exp_parts, log, poly
from floats import fma
from poisson_part import ROOT_2PI
from special_tables import GAMMA, STIRLING
from wide import Wide, wide_log


class Shape(NamedTuple):
    a: float
    norm: float
    # Nothing uses it from shape 1 on.
    excess: float = math.nan
    pivot: float = 0.0
    log_pivot: Wide = Wide(0.0)

    def near_mean(self, x: float) -> bool:
        return self.a >= 12 and self.a * 0.3 <= x <= self.a * 2.35

    def below_mean(self, x: float) -> bool:
        return x < max(self.a + 0.5, 1.5)

    def offset(self, trace: set[str]) -> float:
        a = self.a
        if a < 2**-60:
            trace.add("offset of a tiny shape")
            return self.excess
        if a >= 1:
            trace.add("offset from shape 1")
            return (log(self.norm) + self.pivot) / a
        trace.add("offset below shape 1")
        r = a * self.excess
        n = r + 1
        return (log(n) + (r - (n - 1)) / n) / a


def shape_of(a: float, trace: set[str]) -> Shape:
    if a >= 12:
        trace.add("norm by Stirling")
        r = 1 / a
        p, _ = exp_parts(-(r * poly(STIRLING, r * r)))
        return Shape(a, p / (math.sqrt(a) * ROOT_2PI), pivot=a, log_pivot=wide_log(a))
    n = math.floor(a)
    trace.add("norm by a product" if n else "norm below shape 1")
    r = a - n
    excess = (1 - r) * poly(GAMMA, r - 0.5)
    product = 1.0
    for j in range(1, n + 1):
        product *= r + j
    return Shape(a, fma(r, excess, 1) / product, excess)

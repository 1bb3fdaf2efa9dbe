"""The derivative of log(x) by log(shape), while gamma's tails stay the same."""

import math

from elementary import LOG, LOWER, THIRD, log, log_from, poly, split
from expansions import fraction, series, size, temme
from floats import fma
from shape import shape_of
from special_tables import DIGAMMA, TEMME

BRANCHES = {
    *("eta near", "eta below", "eta above", "series", "fraction"),
    *("digamma direct", "digamma shifted", "size limited"),
}


def _eta(a: float, x: float, trace: set[str]) -> float:
    mu = (x - a) / a
    m, k = split(x / a, LOWER)
    if k == 0:
        trace.add("eta near")
        return mu * math.sqrt(fma(fma(poly(LOG, mu), mu, THIRD), mu * -2, 1))
    trace.add("eta below" if k < 0 else "eta above")
    root = math.sqrt((mu - log_from(m - 1, k, poly(LOG, m - 1))) * 2)
    return math.copysign(root, mu)


def elasticity(a: float, x: float, log_x: float, trace: set[str]) -> float:
    shape = shape_of(a, set())
    y = a if a >= 12 else a + 12
    r = 1 / y
    kappa = r * fma(r, poly(DIGAMMA, r * r), 0.5)
    if shape.near_mean(x):
        shifted = [0.0, 0.0, *(term * -0.5 for term in TEMME)]
        c = [fma(kappa, term, shifted[m]) for m, term in enumerate(TEMME)]
        return 1 + temme(a, _eta(a, x, trace), c)
    if a >= 12:
        trace.add("digamma direct")
        steps = -r
    else:
        trace.add("digamma shifted")
        t, b = 0.0, 1.0
        for j in range(1, 12):
            t = fma(t, a + j, b)
            b *= a + j
        steps = t / b
    gap = (log_x - log(y)) + (kappa + steps)
    if shape.below_mean(x):
        trace.add("series")
        s = series(a, x, trace)
        return -(s.value * (gap + s.slope))
    trace.add("fraction")
    n = size(x + 64, trace)
    s = fraction(a, x, n, trace)
    return s.value * math.ldexp(1, -n) * fma(a, gap + s.slope, 1)

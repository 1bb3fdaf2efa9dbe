"""Wide numbers: pairs of f64 that stand for their sums."""

import math
from fractions import Fraction
from typing import NamedTuple

from elementary import EXP, LN2_HIGH, LN2_LOW, LOG, LOG2E, LOWER, THIRD, poly, split
from floats import clamp, fma
from moments import two_sum
from scaling import parts


class Wide(NamedTuple):
    high: float
    low: float = 0.0


MINUS_INFINITY = Wide(-math.inf)


def two_product(a: float, b: float) -> Wide:
    p = a * b
    return Wide(p, fma(a, b, -p))


def join(high: float, low: float) -> Wide:
    s = high + low
    return Wide(s, low - (s - high)) if math.isfinite(s) else Wide(high)


def plus(a: Wide, b: Wide) -> Wide:
    s, e = two_sum(a.high, b.high)
    return join(s, e + (a.low + b.low))


def minus(a: Wide, b: Wide) -> Wide:
    return plus(a, Wide(-b.high, -b.low))


def times(a: Wide, b: float) -> Wide:
    p, e = two_product(a.high, b)
    return join(p, fma(a.low, b, e))


def over(a: Wide, b: float) -> Wide:
    q = a.high / b
    return join(q, (fma(-q, b, a.high) + a.low) / b)


def wide_log(x: float, e: int = 0) -> Wide:
    m, k = split(x, LOWER)
    k += e
    f = m - 1
    s = two_product(f, f)
    cubic = s.high * f * fma(poly(LOG, f), f, THIRD)
    h = Wide(*two_sum(f, s.high * -0.5))
    t = Wide(*two_sum(k * LN2_HIGH, h.high))
    return join(t.high, (h.low + t.low) + fma(k, LN2_LOW, fma(s.low, -0.5, cubic)))


def log_of(a: Wide) -> Wide:
    if a.high > 0:
        return plus(wide_log(*parts(a.high)), Wide(a.low / a.high))
    return MINUS_INFINITY


def wide_exp(power: Wide) -> tuple[Wide, int]:
    t = clamp(power.high, -4096.0, 4096.0)
    k = round(Fraction(t) * Fraction(LOG2E))
    low = power.low if t == power.high else 0.0
    r = Wide(*two_sum(fma(k, -LN2_HIGH, t), fma(k, -LN2_LOW, low)))
    h = Wide(*two_sum(1.0, r.high))
    curve = fma(r.high * r.high, poly(EXP, r.high), fma(r.low, r.high, r.low))
    return join(h.high, h.low + curve), k


def exp_of(power: Wide) -> Wide:
    f, k = wide_exp(power)
    p = math.ldexp(1, k) if k > -1023 else 0.0
    return Wide(f.high * p, f.low * p)


def rest(p: Wide) -> Wide:
    return log_of(minus(Wide(1.0), p))

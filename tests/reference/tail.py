"""The smaller of gamma's tails at a point."""

import math
from typing import NamedTuple

from elementary import LOG, LOWER, THIRD, poly
from expansions import fraction, series, size, small, temme
from floats import LARGEST, SMALLEST, clamp, fma
from moments import two_sum
from scaling import parts, scaled
from shape import Shape
from special_tables import ERFC, TEMME
from wide import Wide, minus, plus, times, wide_exp, wide_log

REGIONS = {"temme lower", "temme upper", "small", "series", "fraction"}


class Tail(NamedTuple):
    """The tail f 2^e exp(power), and the density's own exponent."""

    upper: bool
    power: Wide
    f: float
    e: int
    exponent: float

    @property
    def value(self) -> float:
        factor, k = wide_exp(self.power)
        return scaled(factor.high * self.f, k + self.e)

    @property
    def logarithm(self) -> Wide:
        return plus(self.power, wide_log(self.f, self.e))


def point(x: float, scale: float, trace: set[str]) -> tuple[float, Wide]:
    x = clamp(x, SMALLEST, LARGEST)
    xf, xe = parts(x)
    sf, se = parts(scale)
    if x / scale in (0, math.inf):
        trace.add("point overflows" if x / scale else "point underflows")
    return min(x / scale, LARGEST), wide_log(xf / sf, xe - se)


def exponent(shape: Shape, x: float, log_x: Wide, trace: set[str]) -> Wide:
    a = shape.a
    d = Wide(*two_sum(x, -shape.pivot))
    mu = d.high / a
    if not (a >= 12 and LOWER - 1 < mu < 2 * LOWER - 1):
        trace.add("exponent far")
        return minus(times(minus(log_x, shape.log_pivot), a), d)
    trace.add("exponent near")
    low = fma(-mu, a, d.high) / a
    c = Wide(*two_sum(-0.5, mu * fma(poly(LOG, mu), mu, THIRD)))
    s = times(Wide(mu, low), d.high)
    return plus(times(s, c.high), Wide(s.high * fma(low, THIRD, c.low)))


def tail(shape: Shape, x: float, log_x: Wide, trace: set[str]) -> Tail:
    a, norm = shape.a, shape.norm
    af, ae = parts(a)
    power = exponent(shape, x, log_x, trace)
    if shape.near_mean(x):
        trace.add("temme lower" if x < a else "temme upper")
        z = math.sqrt(min(abs(power.high), LARGEST))
        sign = -1 if x < a else 1
        total = temme(a, sign * z * math.sqrt(2 / a), TEMME)
        f = fma(sign * norm, total, poly(ERFC, (z - 4) / (z + 4)) / (z + 0.5) * 0.5)
        return Tail(sign > 0, power, f, 0, power.high)
    if a < 1 and x < 1.5 and a * log_x.high > -0.6932:
        trace.add("small")
        return Tail(True, Wide(0.0), af * small(shape, x, log_x.high), ae, power.high)
    if shape.below_mean(x):
        trace.add("series")
        return Tail(False, power, norm * series(a, x, trace).value, 0, power.high)
    trace.add("fraction")
    n = size(x + 64, trace)
    f = af * (norm * fraction(a, x, n, trace).value)
    return Tail(True, power, f, ae - n, power.high)

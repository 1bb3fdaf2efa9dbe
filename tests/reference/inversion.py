"""The point at which gamma has given tails."""

import math
from typing import NamedTuple

from elementary import EXP, THIRD, log, poly
from floats import LARGEST, clamp, fma
from scaling import exp, log1p, parts, scaled
from shape import Shape
from tail import tail
from wide import Wide, minus, over, plus, wide_exp, wide_log

MOST_STEPS = 8


class Root(NamedTuple):
    """The point f 2^e, with its logarithm if the lower tail is a power there."""

    f: float
    e: int
    tiny_log: float | None = None


def near_normal_quantile(t: float) -> float:
    top = fma(fma(0.010328, t, 0.802853), t, 2.515517)
    return t - top / fma(fma(fma(0.001308, t, 0.189269), t, 1.432788), t, 1)


def guess(a: float, upper: bool, g: float, trace: set[str]) -> float:
    z = near_normal_quantile(math.sqrt(g * -2))
    p = (z if upper else -z) / math.sqrt(a)
    h = p - 1 / (a * fma(p, 0.25, 3))
    if h < 1.5:
        trace.add("guess near the mean")
        return a * fma(fma(fma(fma(h, -1 / 270, 1 / 36), h, THIRD), h, 1), h, 1)
    trace.add("guess far above the mean")
    y = fma(h * 0.5, h, 1)
    return a * (y + log(y) + log(y) / (y - 0.45))


def _limited(name: str, x: float, low: float, high: float, trace: set[str]) -> float:
    if not low <= x <= high:
        trace.add(f"{name} limited")
    return clamp(x, low, high)


def halley(
    shape: Shape, x: float, upper: bool, goal: Wide, d: float, trace: set[str]
) -> tuple[float, bool]:
    """The next point, and whether it is settled."""
    found = tail(shape, x, wide_log(x), trace)
    if found.upper == upper:
        trace.add("step on the wanted tail")
        y = found.logarithm
        s = (found.exponent if found.power.high == 0 else 0.0) - wide_log(
            found.f, found.e
        ).high
    else:
        trace.add("step on the other tail")
        y = Wide(log1p(-found.value))
        s = found.exponent - y.high
    s = exp(_limited("slope", s + d, -700, 709, trace))
    s = -s if upper else s
    n = _limited("Newton's step", minus(goal, y).high / s, -1, 1, trace)
    if y.high < -1e6:
        trace.add("bend far out")
        bend = n * (x / (x - shape.a))
    else:
        bend = n * ((shape.a - x) - s)
    divisor = _limited("bend", fma(bend, 0.5, 1), 0.5, 2, trace)
    step = _limited("step", n / divisor, -0.34, 0.34, trace)
    x = min(fma(x, step * fma(poly(EXP, step), step, 1), x), LARGEST)
    return x, abs(n) * fma(bend, bend, n * n) < 1e-17


def invert(shape: Shape, p: Wide, q: Wide, trace: set[str]) -> Root:
    a = shape.a
    s = minus(plus(over(p, a), shape.log_pivot), Wide(shape.offset(trace)))
    factor, k = wide_exp(s)
    if s.high < -45:
        trace.add("plain power")
        return Root(factor.high, k, s.high)
    upper = q.high < p.high
    trace.add("upper wanted" if upper else "lower wanted")
    goal = q if upper else p
    if goal.high < -1e300:
        trace.add("goal limited")
        goal = Wide(-1e300)
    af, ae = parts(a)
    d = log(af * shape.norm, ae)
    x = scaled(factor.high, k)
    r = x / (a + 1)
    if r < 0.2:
        trace.add("guess from the power")
        x = fma(x * r, fma(r, 1.5, 1), x)
    elif a < 1:
        trace.add("guess below shape 1")
        y = clamp(d - q.high, 0, 1e300)
        x = max(y - (1 - a) * fma(log(y + 1), 0.85, -0.25), 0.2)
    else:
        x = guess(a, upper, goal.high, trace)
    settled = a > 1e28 and abs(x - a) < a * 1e-3
    x = min(x, LARGEST)
    steps = 0
    while steps < MOST_STEPS and not settled:
        x, settled = halley(shape, x, upper, goal, d, trace)
        steps += 1
    trace.add(f"settles after {steps}" if settled else "step cap")
    return Root(*parts(x))

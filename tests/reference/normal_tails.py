"""The standard normal distribution's upper tail from 0 on, and its inverse."""

import math

from elementary import poly
from floats import clamp, fma
from inversion import near_normal_quantile
from scaling import exp
from special_tables import ERFC
from wide import Wide, join, minus, plus, two_product, wide_log

ROOT_HALF = math.sqrt(0.5)
ROOT_TWO_PI = float.fromhex("0x1.40d931ff62706p+1")


def factor(t: float) -> float:
    z = min(t, 2.0**600) * ROOT_HALF
    return poly(ERFC, (z - 4) / (z + 4)) / (z + 0.5) * 0.5 if t else 0.5


def exponent(t: float) -> Wide:
    return join(*two_product(t, t * -0.5))


def log_tail(t: float) -> Wide:
    return plus(exponent(t), wide_log(factor(t)))


def _polished(t: float, central: float) -> float:
    u = t * t * -0.5
    total = 0.0
    for n in range(12, 0, -1):
        total = (total + 1 / (2 * n + 1)) * (u * (1 / n))
    return t - fma(t, total, fma(-central, ROOT_TWO_PI, t)) * exp(-u)


def inverse(log: Wide, central: float, trace: set[str]) -> float:
    root = math.sqrt(-log.high) / ROOT_HALF
    if central == 0 or root >= 2**32:
        trace.add("far" if central else "median")
        return root if central else 0.0
    t = max(near_normal_quantile(root), 0.0)
    for _ in range(2):
        mills = factor(t) * ROOT_TWO_PI
        step = minus(log_tail(t), log).high * mills
        t = max(t + step / fma(step * 0.5, clamp(1 / mills - t, 0, 1), 1), 0.0)
    trace.add("central" if central < 0.25 else "tail")
    return _polished(t, central) if central < 0.25 else t

"""The standard normal distribution's upper tail from 0 on, and its inverse."""

import math

from elementary import log, poly
from floats import clamp, fma
from inversion import near_normal_quantile
from special_tables import ERFC, NORMAL_POINT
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


def near_point(central: float, product: float) -> float:
    return central * poly(NORMAL_POINT, -3.125 - log(product))


def far_point(target: Wide, trace: set[str]) -> float:
    root = math.sqrt(-target.high) / ROOT_HALF
    trace.add("far" if root >= 2**32 else "tail")
    if root >= 2**32:
        return root
    t = near_normal_quantile(root)
    for _ in range(2):
        mills = factor(t) * ROOT_TWO_PI
        step = minus(log_tail(t), target).high * mills
        t += step / fma(step * 0.5, clamp(1 / mills - t, 0, 1), 1)
    return t

"""Putting parts together, with powers of two and exponentials applied last."""

import math

from elementary import exp_parts, log, split
from floats import times_power_of_two as scaled

__all__ = ["compose", "exp", "half", "log1p", "parts", "scaled", "times_exp"]


def parts(x: float) -> tuple[float, int]:
    return split(x, 0.5)


def times_exp(f: float, e: int, t: float, trace: set[str]) -> tuple[float, int]:
    if abs(t) > 4096:
        trace.add(f"{math.copysign(4096, t):+.0f} bound")
    p, k = exp_parts(min(max(t, -4096), 4096))
    return f * p, e + k


def exp(t: float) -> float:
    return scaled(*times_exp(1.0, 0, t, set()))


def compose(f: float, e: int, t: float, log_output: bool, trace: set[str]) -> float:
    if log_output:
        return log(f, e) + t
    return scaled(*times_exp(f, e, t, trace))


def log1p(r: float) -> float:
    u = 1 + r
    return log(u) + (r - (u - 1)) / u


def half(df: float, trace: set[str]) -> float:
    if df * 0.5 == 0:
        trace.add("half limited")
    return max(df * 0.5, 2.0**-1074)

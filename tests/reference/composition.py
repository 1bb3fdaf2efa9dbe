"""How docs/algorithm_family.md puts a sample's parts together."""

from elementary import exp_parts, log, split
from floats import SMALLEST, times_power_of_two

LOW_CLAMP = "t < -4096"
HIGH_CLAMP = "t > 4096"


def parts(x: float) -> tuple[float, int]:
    return split(x, 0.5)


def scaled(x: float, n: int) -> float:
    return times_power_of_two(x, n)


def times_exp(f: float, e: int, t: float, trace: set[str]) -> tuple[float, int]:
    if abs(t) > 4096:
        trace.add(LOW_CLAMP if t < 0 else HIGH_CLAMP)
    p, k = exp_parts(min(max(t, -4096.0), 4096.0))
    return f * p, e + k


def compose(f: float, e: int, t: float, log_output: bool, trace: set[str]) -> float:
    if log_output:
        trace.add("log output")
        return log(f, e) + t
    return scaled(*times_exp(f, e, t, trace))


def log1p(r: float) -> float:
    u = 1 + r
    return log(u) + (r - (u - 1)) / u


def half(df: float) -> float:
    return max(df * 0.5, SMALLEST)

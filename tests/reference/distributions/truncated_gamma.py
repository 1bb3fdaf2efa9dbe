"""Gamma between two bounds."""

import math

from elementary import log
from floats import BF16, F16, F32, LARGEST, Dtype, floor_to
from inversion import invert
from known import Request
from parts import derived
from philox import PhiloxWords, unit
from scaling import parts, scaled
from shape import Shape, shape_of
from tail import REGIONS, point, tail
from wide import MINUS_INFINITY, Wide, exp_of, log_of, minus, plus, rest, times

FAMILY = 14
OUTPUTS = ("log",)


def tails_at(
    shape: Shape, x: float, scale: float, trace: set[str]
) -> tuple[Wide, Wide]:
    """The logarithms of the lower tail and of the upper."""
    if x / scale == math.inf or x <= 0:
        trace.add("bound infinite" if x > 0 else "bound <= 0")
        upper, y = x > 0, MINUS_INFINITY
    else:
        x, log_x = point(x, scale, trace)
        if log_x.high < -45:
            trace.add("bound tiny")
            power = plus(minus(log_x, shape.log_pivot), Wide(shape.offset(trace)))
            upper, y = False, times(power, shape.a)
        else:
            found = tail(shape, x, log_x, trace)
            upper, y = found.upper, found.logarithm
    other = rest(exp_of(y))
    return (other, y) if upper else (y, other)


def mix(a: Wide, b: Wide, w: float, trace: set[str]) -> Wide:
    if a.high < -1e300:
        trace.add("tail limited")
        a = Wide(-1e300)
    d = minus(b, a)
    if not d.high < 0:
        trace.add("tails equal")
        d = Wide(0.0)
    return plus(a, log_of(plus(times(exp_of(d), 1 - w), Wide(w))))


def at_uniform(
    u: float,
    a: float,
    low: float,
    high: float,
    scale: float,
    log_output: bool,
    trace: set[str],
) -> float:
    """The sample that this uniform number gives, before it is limited."""
    shape = shape_of(a, trace)
    p1, q1 = tails_at(shape, low, scale, trace)
    p2, q2 = tails_at(shape, high, scale, trace)
    sf, se = parts(scale)
    p, q = mix(p2, p1, u, trace), mix(q1, q2, 1 - u, trace)
    f, e, tiny_log = invert(shape, p, q, trace)
    if not log_output:
        return scaled(f * sf, e + se)
    if tiny_log is not None:
        trace.add("tiny log")
        return log(sf, se) + tiny_log
    trace.add("log")
    return log(f * sf, e + se) + 0


def sample(
    words: PhiloxWords,
    a: float,
    low: float,
    high: float,
    scale: float,
    log_output: bool,
    trace: set[str],
) -> float:
    u = unit(derived(words, FAMILY).draw(0)[0])
    return at_uniform(u, a, low, high, scale, log_output, trace)


def _log_of_bound(bound: float) -> float:
    if bound <= 0:
        return -math.inf
    return bound if bound == math.inf else log(*parts(bound)) + 0


def limit(
    x: float,
    a: float,
    low: float,
    high: float,
    scale: float,
    dtype: Dtype,
    log_output: bool,
    trace: set[str],
) -> float:
    if log_output:
        low, high = _log_of_bound(low), _log_of_bound(high)
    else:
        low = max(0.0, low)
    bottom, top = 0 - floor_to(-low, dtype), floor_to(high, dtype) + 0
    if bottom <= top:
        low = bottom if math.isfinite(low) else low
        high = top if math.isfinite(high) else high
    else:
        trace.add("no value between")
    if x > high:
        trace.add("above high")
        return high
    if x < low:
        trace.add("below low")
        return low
    return x


BRANCHES = REGIONS | {
    *("bound infinite", "bound <= 0", "bound tiny", "tail limited", "tails equal"),
    *("plain power", "log", "tiny log", "no value between", "above high", "below low"),
}


def _case(name: str, *operands: float) -> Request:
    return Request(name, operands, samples=64)


REQUESTS = [
    _case("up to index 2^56", 2.5, 0.4, 9, 1.3).at_the_end(),
    _case("no bounds", 0.4, -1, math.inf, 2).reaching("bound <= 0", "bound infinite"),
    _case("around a large mean", 150.5, 90, 200, 1).reaching("temme lower"),
    _case("far above the mean", 2.5, 1e4, math.inf, 1).reaching("fraction"),
    _case("far below the mean", 1e6, 0, 1e3, 1).reaching("series"),
    _case("beyond the lowest tail", 3, 1e305, LARGEST, 1).reaching("tail limited"),
    _case("five values wide", 7.3, 5, 5 + 2**-48, 0.7),
    _case("tiny bounds", 0.01, 1e-320, 1e-290, 1e10).reaching("bound tiny"),
    _case("log at a tiny shape", 0.02, 0, 3, 0.7)
    ._replace(log=True)
    .reaching("log", "tiny log"),
    _case("f32 log", 30.2, 40, 40.0001, 1)._replace(dtype=F32, log=True),
    _case("f16 beyond its range", 3, 1e3, math.inf, 2e4)
    ._replace(dtype=F16)
    .reaching("F16 infinity"),
    _case("bf16", 2.5, 1.001, 1.03, 1)
    ._replace(dtype=BF16)
    .reaching("above high", "below low"),
    _case("bf16 between two values", 2.5, 1.001, 1.007, 1)
    ._replace(dtype=BF16)
    .reaching("no value between"),
]

"""Gamma's CDF, and its upper tail."""

import math

from floats import BF16, F16, F32, LARGEST, SMALLEST
from known import call
from philox import PhiloxWords
from scaling import log1p
from shape import shape_of
from tail import REGIONS, point, tail

OUTPUTS = ("log",)


def sample(
    words: PhiloxWords,
    x: float,
    a: float,
    scale: float,
    upper: float,
    log_output: bool,
    trace: set[str],
) -> float:
    if x / scale == math.inf:
        trace.add("x infinite")
        which, p, log_p = True, 0.0, -math.inf
    elif x <= 0 or math.inf in (a, scale):
        trace.add("x <= 0" if x <= 0 else "parameter infinite")
        which, p, log_p = False, 0.0, -math.inf
    else:
        found = tail(shape_of(a, trace), *point(x, scale, trace), trace)
        which, p, log_p = found.upper, found.value, found.logarithm.high
    form = "log of " if log_output else ""
    if which == bool(upper):
        trace.add(f"{form}own tail")
        return log_p if log_output else p
    trace.add(f"{form}other tail")
    return log1p(-p) if log_output else 1 - p


BRANCHES = REGIONS | {
    *("x infinite", "x <= 0", "parameter infinite", "size limited"),
    *("own tail", "other tail", "log of own tail", "log of other tail"),
    *("norm by Stirling", "norm by a product", "norm below shape 1"),
    *("exponent near", "exponent far", "point underflows"),
    *("depth 16", "depth 32", "depth 88"),
}

REQUESTS = [
    call("x 0", 0, 2.5, 1, 0).reaching("x <= 0"),
    call("log of the upper tail at a negative x", -1, 2.5, 1, 1, log=True),
    call("log of the upper tail at infinity", math.inf, 2.5, 1, 1, log=True),
    call("infinite scale", 3, 2.5, math.inf, 1).reaching("parameter infinite"),
    call("series", 1.7, 7.3, 0.9, 0).reaching("series"),
    call("series at a large shape", 21.7, 100.5, 1, 0).reaching("series"),
    call("small", 0.9, 0.3, 1.1, 1).reaching("small"),
    call("small at the smallest shape", 0.2, SMALLEST, 1, 1, log=True).reaching(
        "small"
    ),
    call("deepest fraction", 1.501, 0.7, 1, 1).reaching("depth 88"),
    call("subnormal tail", 735, 2.5, 1, 1).reaching("fraction", "F64 subnormal"),
    call("log near 0", 300, 40.5, 1, 0, log=True).reaching("log of other tail"),
    call("at the mean", 12, 12, 1, 0).reaching("temme upper", "other tail"),
    call("below the mean", 1450, 5000.5, 0.37, 0).reaching("temme lower"),
    call("twice the mean", 61.3, 30.2, 1, 1).reaching("temme upper", "exponent far"),
    call("huge shape", 1e30 - 3e15, 1e30, 1, 0).reaching("exponent near"),
    call("largest shape", 1e308, LARGEST, 1, 0, log=True).reaching("temme lower"),
    call("x / scale underflows", 1e-300, 0.01, 1e100, 0).reaching("point underflows"),
    call("x / scale overflows", 1e300, 3, 1e-100, 1, log=True).reaching("x infinite"),
    call("x near the largest", 1e308, 3, 1, 1, log=True).reaching("size limited"),
    call("f32", 4.2, 2.5, 1, 0, dtype=F32),
    call("f16", 0.02, 2.5, 1, 0, dtype=F16).reaching("F16 subnormal"),
    call("bf16 log", 1e-5, 0.5, 1, 0, dtype=BF16, log=True).reaching("series"),
]

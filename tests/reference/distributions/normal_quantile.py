"""The inverse of either tail of the normal distribution."""

import math

from floats import BF16, F16, F32, LARGEST, SMALLEST, fma
from known import call
from normal_tails import far_point, near_point
from philox import PhiloxWords
from wide import Wide, exp_of, log_of, minus

OUTPUTS = ("log",)


def sample(
    words: PhiloxWords,
    p: float,
    loc: float,
    scale: float,
    upper: float,
    is_log: bool,
    trace: set[str],
) -> float:
    tail = exp_of(Wide(p)) if is_log else Wide(p)
    central = minus(Wide(0.5), tail).high
    other = minus(Wide(1.0), tail)
    if (product := tail.high * other.high * 4) >= 2**-9:
        trace.add("central" if central else "median")
        t = near_point(abs(central), product)
    elif central >= 0:
        t = far_point(Wide(p) if is_log else log_of(tail), trace)
    else:
        near_one = is_log and p > -(2.0**-60)
        trace.add("log near 0" if near_one else "other tail")
        t = far_point(log_of(Wide(-p) if near_one else other), trace)
    return fma(t if bool(upper) == (central >= 0) else -t, scale, loc)


BRANCHES = {"far", "median", "central", "tail", "log near 0", "other tail"}

REQUESTS = [
    call("median", 0.5, 2, 3, 0).reaching("median"),
    call("next to the median", 0.5 + 2**-53, 0, 1, 0).reaching("central"),
    call("central", 0.31, -1, 0.7, 1).reaching("central"),
    call("last central", 0.000489, 0, 1, 0).reaching("central"),
    call("tail", 0.999512, 0, 1, 0).reaching("tail", "other tail"),
    call("smallest", SMALLEST, 0, 1, 0).reaching("tail"),
    call("0", 0, 0, 1, 0),
    call("1", 1, 0, 1, 0),
    call("log near 0", -1e-200, 0, 1, 0, log=True).reaching("log near 0"),
    call("log far out", -1e15, 0, 1, 1, log=True).reaching("tail"),
    call("lowest log", -LARGEST, 0, 1, 1, log=True).reaching("far"),
    call("log of 0", -math.inf, 0, 1, 1, log=True),
    call("f32", 0.02, 0, 1, 0, dtype=F32),
    call("f16", 0.9, 1, 2, 0, dtype=F16),
    call("bf16 log", -0.3, 0, 1, 0, dtype=BF16, log=True),
]

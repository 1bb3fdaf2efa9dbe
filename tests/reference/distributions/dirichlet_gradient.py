"""A Dirichlet component's derivative by one concentration.

`log_gamma` is the logarithm of that concentration's gamma variate, and `log_rest` that
of the sum of the others. `log_other` is that of the component's own variate, or
infinity if the component is the concentration's.
"""

import math

import elasticity as shared
from elasticity import elasticity
from floats import F16, F32, LARGEST
from known import call
from philox import PhiloxWords
from scaling import exp

OUTPUTS = ("log",)


def sample(
    words: PhiloxWords,
    log_gamma: float,
    log_rest: float,
    a: float,
    log_other: float,
    log_output: bool,
    trace: set[str],
) -> float:
    lag = log_gamma - log_rest
    odds = exp(-abs(lag))
    larger = 1 / (odds + 1)
    trace.add("smaller share" if lag < 0 else "larger share")
    share, others = (odds * larger, larger) if lag < 0 else (larger, odds * larger)
    if log_other == math.inf:
        trace.add("log of its own" if log_output else "its own")
        factor = others if log_output else others * share
    elif log_output:
        trace.add("log of another")
        factor = -share
    else:
        gap = log_other - log_rest
        trace.add("another" if gap < 0 else "the only other")
        factor = -share * (others * exp(gap if gap < 0 else 0.0))
    if factor == 0:
        trace.add("factor 0")
        return 0.0
    if log_gamma > 709.7:
        trace.add("log limited")
    x = min(exp(log_gamma), LARGEST)
    return factor * (elasticity(a, x, min(log_gamma, 709.7), trace) / a)


BRANCHES = shared.BRANCHES | {
    *("smaller share", "larger share", "factor 0", "log limited"),
    *("its own", "log of its own", "another", "log of another", "the only other"),
}

_OWN = math.inf

REQUESTS = [
    call("its own", 0.3, 1.9, 2.5, _OWN).reaching("its own", "series"),
    call("log of its own", 1.9, 0.3, 2.5, _OWN, log=True).reaching("fraction"),
    call("another", 2.6, 3.1, 12.5, 1.2).reaching("another", "eta near"),
    call("log of another", 2.7, 1, 30.2, 0.4, log=True).reaching("eta below"),
    call("the only other", 4.1, 2, 30.2, 2).reaching("the only other", "eta above"),
    call("equal shares", 5.7, 5.7, 40.5, _OWN).reaching("digamma direct"),
    call("a variate of 0", -math.inf, 1, 0.5, _OWN).reaching("factor 0"),
    call("a rest of 0", 1, -math.inf, 0.5, -math.inf).reaching("factor 0", "F64 zero"),
    call("another that is 0", 1, 2, 0.5, -math.inf).reaching("factor 0"),
    call("subnormal share", -730, 1, 0.01, _OWN).reaching("F64 subnormal"),
    call("variates that underflow", -1e5, -100002, 1e-5, -100003),
    call("log at a tiny shape", -1e100, 0.5, 1e-100, _OWN, log=True),
    call("largest shape", 709.75, 709, LARGEST, _OWN).reaching("log limited"),
    call("a variate that overflows", 720, 719, 1e300, _OWN).reaching("size limited"),
    call("f32", 0.3, 1.9, 2.5, 0.7, dtype=F32),
    call("f16 log", -3, 0.2, 0.5, _OWN, dtype=F16, log=True),
]

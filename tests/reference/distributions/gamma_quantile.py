"""Gamma's quantile. The log flag says that the probability is a logarithm."""

import math

from floats import F16, F32, LARGEST, SMALLEST
from inversion import invert
from known import call
from philox import PhiloxWords
from scaling import parts, scaled
from shape import shape_of
from tail import REGIONS
from wide import Wide, exp_of, log_of, rest

OUTPUTS = ("log",)


def sample(
    words: PhiloxWords,
    p: float,
    a: float,
    scale: float,
    upper: float,
    log_input: bool,
    trace: set[str],
) -> float:
    if log_input:
        given, other = Wide(p), rest(exp_of(Wide(p)))
    else:
        given, other = log_of(Wide(p)), rest(Wide(p))
    below, above = (other, given) if upper else (given, other)
    if below.high == -math.inf:
        trace.add("no lower tail")
        return 0.0
    if above.high == -math.inf or scale == math.inf:
        trace.add("scale infinite" if scale == math.inf else "no upper tail")
        return math.inf
    f, e, _ = invert(shape_of(a, trace), below, above, trace)
    sf, se = parts(scale)
    return scaled(f * sf, e + se)


BRANCHES = REGIONS | {
    *("no lower tail", "no upper tail", "scale infinite", "plain power"),
    *("offset of a tiny shape", "offset below shape 1", "offset from shape 1"),
    *("guess from the power", "guess below shape 1"),
    *("guess near the mean", "guess far above the mean"),
    *("lower wanted", "upper wanted", "goal limited", "bend far out"),
    *("step on the wanted tail", "step on the other tail"),
    *(f"settles after {steps}" for steps in range(4)),
}

REQUESTS = [
    call("p 0", 0, 2.5, 1, 0).reaching("no lower tail"),
    call("p 1", 1, 2.5, 1, 0).reaching("no upper tail"),
    call("log of an upper tail of 0", -math.inf, 2.5, 1, 1, log=True),
    call("infinite scale", 0.3, 2.5, math.inf, 0).reaching("scale infinite"),
    call("plain power", 1e-100, 2.5, 3, 0).reaching("plain power"),
    call("saved by the scale", 0.3, 0.001, 1e300, 0).reaching("plain power"),
    call("tiny shape", 3e-30, 1e-30, 1, 1).reaching("offset of a tiny shape", "small"),
    call("smallest shape", 0.5, SMALLEST, LARGEST, 0).reaching("F64 zero"),
    call("low tail", 1e-4, 3.7, 0.3, 0).reaching("guess from the power"),
    call("upper tail below shape 1", 0.01, 0.4, 1, 1).reaching("guess below shape 1"),
    call("near the median", 0.55, 2.5, 1, 0).reaching("step on the other tail"),
    call("below the mean", 0.02, 150.5, 2, 0).reaching("temme lower"),
    call("last p below 1", 1 - 2**-53, 1e6, 1, 0).reaching("temme upper"),
    call("smallest upper tail", SMALLEST, 7.3, 1, 1).reaching(
        "guess far above the mean"
    ),
    call("log near 0", -1e-200, 30.2, 1, 0, log=True).reaching("upper wanted"),
    call("log far out", -1e12, 3e11, 1, 0, log=True).reaching("bend far out"),
    call("lowest log", -LARGEST, 2.5, 1, 1, log=True).reaching("goal limited"),
    call("steps that never settle", -1.2e305, 1e305, 0.7, 0, log=True).reaching(
        "step cap", "step limited", "Newton's step limited"
    ),
    call("steps against the largest f64", -9e307, LARGEST, 0.7, 1, log=True).reaching(
        "bend limited"
    ),
    call("huge shape", 1e-10, 1e29, 1, 1).reaching("settles after 0"),
    call("largest shape", 0.9, LARGEST, 0.7, 0),
    call("f32", 0.975, 4.5, 2, 0, dtype=F32),
    call("f16 overflow", 0.5, 1e5, 1, 0, dtype=F16).reaching("F16 infinity"),
]

"""The normal distribution's CDF, and its upper tail."""

import math

from floats import BF16, F16, F32
from known import call
from normal_tails import exponent, factor, log_tail
from philox import PhiloxWords
from scaling import log1p, scaled
from wide import wide_exp

OUTPUTS = ("log",)


def sample(
    words: PhiloxWords,
    x: float,
    loc: float,
    scale: float,
    upper: float,
    log_output: bool,
    trace: set[str],
) -> float:
    z = (x - loc) / scale if upper else -((x - loc) / scale)
    t, smaller = abs(z), 0.0
    if t < 64:
        fraction, k = wide_exp(exponent(t))
        smaller = scaled(fraction.high * factor(t), k)
    trace.add(f"{'log of ' * log_output}{'larger' if z < 0 else 'smaller'}")
    if log_output:
        return log1p(-smaller) if z < 0 else log_tail(t).high
    return 1 - smaller if z < 0 else smaller


BRANCHES = {"larger", "smaller", "log of larger", "log of smaller"}

REQUESTS = [
    call("median", 2, 2, 3, 0),
    call("lower tail", -1.7, 0.3, 0.9, 0).reaching("smaller"),
    call("upper tail", -1.7, 0.3, 0.9, 1).reaching("larger"),
    call("subnormal tail", 38.1, 0, 1, 1).reaching("F64 subnormal"),
    call("infinity", math.inf, 0, 1, 1),
    call("log far out", -1e120, 0, 1, 0, log=True).reaching("log of smaller"),
    call("log at infinity", -math.inf, 0, 1, 0, log=True),
    call("log near 0", 9.5, 0, 1, 0, log=True).reaching("log of larger"),
    call("f32", 0.4, 0, 1, 0, dtype=F32),
    call("f16", -4.2, 0, 1, 0, dtype=F16),
    call("bf16 log", -30, 0, 2, 0, dtype=BF16, log=True),
]

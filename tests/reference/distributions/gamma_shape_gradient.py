"""A gamma sample's derivative by its shape. With the log flag, its logarithm's."""

import math

import elasticity as shared
from elasticity import elasticity
from floats import BF16, F32, LARGEST, SMALLEST
from known import call
from philox import PhiloxWords
from scaling import parts, scaled
from tail import point
from wide import Wide, minus, wide_exp, wide_log

OUTPUTS = ("log",)


def sample(
    words: PhiloxWords,
    x: float,
    a: float,
    scale: float,
    log_form: bool,
    trace: set[str],
) -> float:
    if log_form:
        log_y = minus(Wide(x), wide_log(*parts(scale)))
        if log_y.high > 709.7:
            trace.add("log too large")
            return 0.0
        f, k = wide_exp(log_y)
        y = min(scaled(f.high, k), LARGEST)
        trace.add("log" if y else "log of an underflow")
        return elasticity(a, y, log_y.high, trace) / a
    if x in (0, math.inf):
        trace.add("x infinite" if x else "x 0")
        return abs(x)
    y, log_y = point(x, scale, trace)
    return x * (elasticity(a, y, log_y.high, trace) / a)


BRANCHES = shared.BRANCHES | {
    *("x 0", "x infinite", "point overflows", "point underflows"),
    *("log", "log of an underflow", "log too large"),
}

REQUESTS = [
    call("minus zero", -0.0, 2.5, 1).reaching("x 0", "F64 zero"),
    call("infinity", math.inf, 2.5, 1).reaching("x infinite"),
    call("series", 1.7, 7.3, 0.9).reaching("series", "digamma shifted"),
    call("series at a large shape", 21.7, 100.5, 1).reaching("series"),
    call("deepest fraction", 1.501, 0.7, 1).reaching("depth 88"),
    call("fraction at a large shape", 300, 40.5, 1).reaching("fraction"),
    call("near the mean", 13.1, 12, 1).reaching("eta near"),
    call("half the mean", 31, 30.2, 2).reaching("eta below"),
    call("twice the mean", 61.3, 30.2, 1).reaching("eta above"),
    call("largest shape", 1e308, LARGEST, 1).reaching("eta below"),
    call("tiny shape", 1e-200, 1e-300, 1),
    call("smallest shape", 0.5, SMALLEST, 1).reaching("F64 infinity"),
    call("x / scale underflows", 1e-300, 0.01, 1e100).reaching("point underflows"),
    call("x / scale overflows", 1e300, 3, 1e-100).reaching("point overflows"),
    call("log", 2.3, 2.5, 1.7, log=True).reaching("fraction"),
    call("log of an underflow", -1e5, 1e-5, 3, log=True).reaching(
        "log of an underflow"
    ),
    call("log of 0", -math.inf, 0.5, 1, log=True).reaching("F64 infinity"),
    call("log too large", 700, 2.5, 1e-10, log=True).reaching("log too large"),
    call("f32", 4.2, 2.5, 1, dtype=F32),
    call("bf16 log", -3, 0.5, 1, dtype=BF16, log=True),
]

"""Uniform."""

import math

from floats import BF16, F16, F32, LARGEST, SMALLEST, Dtype, floor_to, fma
from known import Request
from parts import derived
from philox import PhiloxWords, unit

FAMILY = 9
OUTPUTS = ()


def sample(
    words: PhiloxWords, low: float, high: float, log_output: bool, trace: set[str]
) -> float:
    u = unit(derived(words, FAMILY).shared(0))
    if math.isfinite(high - low):
        return fma(u, high - low, low)
    trace.add("range overflows")
    return fma(u, high * 0.5 - low * 0.5, low * 0.5) * 2


def top_below(high: float, dtype: Dtype) -> float:
    return floor_to(math.nextafter(high, -math.inf), dtype) + 0


def limit(
    x: float, low: float, high: float, dtype: Dtype, log_output: bool, trace: set[str]
) -> float:
    bottom, top = 0 - floor_to(-low, dtype), top_below(high, dtype)
    if top < bottom:
        trace.add("no top")
    elif x > top:
        trace.add("negative top" if top < 0 else "positive top" if top else "top 0")
        return top
    elif x < bottom:
        trace.add("bottom" if bottom else "bottom 0")
        return bottom
    return x


BRANCHES = {
    *("range overflows", "sum overflows both ways"),
    *("no top", "negative top", "positive top", "top 0", "bottom", "bottom 0"),
}

REQUESTS = [
    Request("up to index 2^56", (-0.3, 1.7), samples=600).at_the_end(),
    Request("three values wide", (1 - 3 * 2**-53, 1.0)).reaching("positive top"),
    Request("subnormal range", (-2 * SMALLEST, SMALLEST)).reaching(
        "top 0", "F64 minus zero"
    ),
    Request("range above the largest f64", (-LARGEST / 16, LARGEST)).reaching(
        "range overflows"
    ),
    Request("every finite f64", (-LARGEST, LARGEST), samples=2048).reaching(
        "sum overflows both ways"
    ),
    Request("low equals high", (0.1, 0.1)).reaching("no top"),
    Request("f32 up to 0", (-1e-44, 0.0), dtype=F32).reaching("negative top"),
    Request("f16 beyond its range", (-1e5, 1e5), dtype=F16).reaching(
        "positive top", "bottom"
    ),
    Request("bf16 up to -1", (-1.05, -1.0), dtype=BF16).reaching("negative top"),
    Request("bf16 from between two values", (1.001, 1.03), dtype=BF16).reaching(
        "bottom"
    ),
    Request("f16 from just below 0", (-5e-8, 2e-7), dtype=F16).reaching("bottom 0"),
    Request("bf16 between two values", (1.001, 1.007), dtype=BF16).reaching("no top"),
]

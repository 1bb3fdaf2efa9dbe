"""Exponential: gamma at shape 1."""

import sampler
from floats import BF16, F16, F32, LARGEST, SMALLEST
from known import Request
from philox import PhiloxWords

OUTPUTS = ("log",)


def sample(
    words: PhiloxWords, scale: float, log_output: bool, trace: set[str]
) -> float:
    return sampler.sample(words, 1.0, scale, log_output, trace)


BRANCHES = {"plain", "plain log", "wedge accept", "wedge reject", "ends on attempt 2"}

REQUESTS = [
    Request("scale 1/3", (1 / 3,), samples=1024).around(24595, "positive tail accept"),
    Request("log", (2.5,), log=True),
    Request("subnormal scale", (1e-322,)).reaching("F64 subnormal", "F64 zero"),
    Request("log at the smallest scale", (SMALLEST,), log=True),
    Request("largest scale", (LARGEST,)).reaching("F64 infinity"),
    Request("f32 up to index 2^56", (1.0,), dtype=F32).at_the_end(),
    Request("f16 overflow", (3e4,), dtype=F16).reaching("F16 infinity"),
    Request("bf16 log", (1.0,), dtype=BF16, log=True),
]

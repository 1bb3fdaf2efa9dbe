"""Chi-squared: gamma at half the degrees of freedom, and scale 2."""

import sampler
from floats import BF16, F16, F32, LARGEST, SMALLEST
from known import Request
from philox import PhiloxWords
from scaling import half

OUTPUTS = ("log",)


def sample(words: PhiloxWords, df: float, log_output: bool, trace: set[str]) -> float:
    return sampler.sample(words, half(df, trace), 2.0, log_output, trace)


BRANCHES = {
    "plain",
    "plain log",
    "boosted",
    "boosted log",
    "wedge accept",
    "wedge reject",
    "ends on attempt 2",
}

REQUESTS = [
    Request("df 1", (1.0,), samples=1024).around(24595, "positive tail accept"),
    Request("log", (4.667,), log=True),
    Request("df 0.002", (0.002,)).reaching("F64 subnormal", "F64 zero", "-2048 bound"),
    Request("log at the smallest df", (SMALLEST,), log=True).reaching("half limited"),
    Request("largest df", (LARGEST,)).reaching("large d"),
    Request("f32 up to index 2^56", (2.0,), dtype=F32).at_the_end(),
    Request("f16", (700.0,), dtype=F16),
    Request("bf16 log", (0.3,), dtype=BF16, log=True),
]

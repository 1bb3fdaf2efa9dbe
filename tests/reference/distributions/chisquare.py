"""Chi-squared: gamma at half the degrees of freedom, and scale 2."""

import sampler
from composition import half
from floats import BF16, LARGEST, SMALLEST
from known import ACROSS_2_32, ACROSS_BLOCKS, AT_THE_END, Request
from philox import PhiloxWords


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    (df,) = request.operands
    return sampler.sample(words, half(df), 2.0, request.log, trace)


BRANCHES = {
    "squeeze",
    "full accept",
    "ends on attempt 1",
    "plain",
    "plain log",
    "boosted",
    "boosted log",
    "-2048 bound",
    "F64 zero",
    "F64 minus infinity",
}

REQUESTS = [
    Request("df 1", (1.0,), offset=ACROSS_BLOCKS),
    Request("df 2", (2.0,), offset=ACROSS_2_32, samples=200),
    Request("log", (7.3,), offset=AT_THE_END, log=True),
    Request("bf16 log of a small df", (0.01,), dtype=BF16, log=True),
    Request("underflow", (0.002,)),
    Request("smallest df", (SMALLEST,)),
    Request("log of the smallest df", (SMALLEST,), log=True),
    Request("largest df", (LARGEST,)),
]

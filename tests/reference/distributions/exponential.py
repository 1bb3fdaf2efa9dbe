"""Exponential: gamma at shape 1."""

import sampler
from floats import F16, F32, LARGEST, SMALLEST
from known import ACROSS_2_32, ACROSS_BLOCKS, AT_THE_END, Request
from philox import PhiloxWords


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    (scale,) = request.operands
    return sampler.sample(words, 1.0, scale, request.log, trace)


BRANCHES = {
    "squeeze",
    "full accept",
    "ends on attempt 1",
    "plain",
    "plain log",
    "F64 zero",
    "F64 subnormal",
    "F64 infinity",
}

REQUESTS = [
    Request("scale 1", (1.0,), offset=ACROSS_BLOCKS, samples=200),
    Request("log", (0.3,), offset=ACROSS_2_32, log=True),
    Request("f16", (2.5,), offset=AT_THE_END, dtype=F16),
    Request("smallest scale", (SMALLEST,)),
    Request("largest scale", (LARGEST,)),
    Request("f32 log at the largest scale", (LARGEST,), dtype=F32, log=True),
]

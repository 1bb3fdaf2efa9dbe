"""Binomial."""

from binomial_part import binomial_count
from floats import BF16, F16, F32, I64, SMALLEST
from known import Request
from part_branches import OF_BINOMIAL, RARE_OF_BINOMIAL
from parts import derived
from philox import PhiloxWords

FAMILY = 15
OUTPUTS = ("int64",)


def sample(
    words: PhiloxWords, n: float, p: float, log_output: bool, trace: set[str]
) -> float:
    return binomial_count(derived(words, FAMILY), n, min(p, 1 - p), p > 0.5, trace)


BRANCHES = OF_BINOMIAL | RARE_OF_BINOMIAL

REQUESTS = [
    Request("20 coins", (20.0, 0.5), samples=2048, dtype=I64).around(
        23794, "binomial: k = n accept"
    ),
    Request("mean 10", (1000.0, 0.99), samples=1024).around(
        29060, "binomial: k = 0 accept"
    ),
    Request("mean just below 10", (33.0, 0.303), samples=512, dtype=F32),
    Request("3 trials", (3.0, 0.6)),
    Request("minus 0 trials", (-0.0, 0.7)).reaching("F64 zero"),
    Request("certain", (2.0**62, 1.0), samples=64),
    Request("least chance", (2.0**62, SMALLEST), samples=64),
    Request("most trials, mean 4", (2.0**62, 2.0**-60)),
    Request("most trials", (2.0**62, 0.3), dtype=I64).reaching("binomial: k rounded"),
    Request("most trials, flipped", (2.0**62 - 512, 0.9)),
    Request("f16 overflow", (131000.0, 0.5), dtype=F16).reaching("F16 infinity"),
    Request("bf16 up to index 2^56", (700.0, 0.4), dtype=BF16).at_the_end(),
]

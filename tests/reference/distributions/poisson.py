"""Poisson."""

import math

from floats import BF16, F16, F32, I64, LARGEST
from known import Request
from part_branches import of_poisson
from parts import derived
from philox import PhiloxWords
from poisson_part import poisson_part

FAMILY = 10
OUTPUTS = ("int64",)


def sample(words: PhiloxWords, lam: float, log_output: bool, trace: set[str]) -> float:
    return poisson_part(derived(words, FAMILY), lam + 0, 0, trace)


BRANCHES = of_poisson(0)

REQUESTS = [
    Request("mean 10", (10.0,), samples=2048, dtype=I64).around(
        6534, "poisson 0: k = 0 accept"
    ),
    Request("mean 14.05", (14.05,), samples=1024),
    Request("mean just below 10", (math.nextafter(10, 0),), samples=512, dtype=F32),
    Request("mean minus 0", (-0.0,)).reaching("poisson 0: mean 0", "F64 zero"),
    Request("mean 1e18", (1e18,), dtype=I64).reaching("poisson 0: k rounded"),
    Request("largest mean", (LARGEST,)),
    Request("f16 overflow", (65400.5,), dtype=F16).reaching("F16 infinity"),
    Request("bf16 up to index 2^56", (0.7,), dtype=BF16).at_the_end(),
]

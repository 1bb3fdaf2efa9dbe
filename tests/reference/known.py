"""What a distribution's module in distributions/ gives to make_vectors.py.

The module is named as the distribution is, and has:

- `REQUESTS`, a list of `Request`;
- `sample(words, request, trace)`, which returns one f64 and adds the names of the
  branches that it took to the set `trace`. `words` are those of the sample's index
  under the request's own seed and stream. Dirichlet has `row` in its place, which
  returns a list;
- `BRANCHES`, the names that the requests must reach between them.
"""

from typing import NamedTuple

from floats import F64, Dtype

SAMPLES = 96
# Offsets from which SAMPLES samples cross a boundary, or end at the last index.
ACROSS_BLOCKS = 3 * 2048 - 41
ACROSS_2_32 = 2**32 - 37
AT_THE_END = 2**56 - SAMPLES


class Request(NamedTuple):
    name: str
    operands: tuple[float, ...]
    # The offsets of rare events hold for this seed and stream only.
    seed: int = 0xB5AD4ECEDA1CE2A9
    stream: int = 0xD1342543DE82EF95
    offset: int = 0
    samples: int = SAMPLES
    dtype: Dtype = F64
    log: bool = False
    # The branches that the request exists for, so that its name stays true.
    reaches: tuple[str, ...] = ()
    # For Dirichlet: the length of a row, whose concentration k is operands[k % 4],
    width: int = 0
    # and the only component that is delivered, or -1 for all of them.
    component: int = -1

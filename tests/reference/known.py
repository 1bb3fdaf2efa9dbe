"""What a distribution's module in distributions/ gives to make_vectors.py.

The module is named as the distribution is, and has:

- `REQUESTS`, a list of `Request`;
- `sample(words, *operands, log, trace)`, which returns one f64 and adds the names of
  the branches that it took to the set `trace`;
- `BRANCHES`, the names that the requests must reach between them.
"""

from typing import NamedTuple

from floats import F64, Dtype


class Request(NamedTuple):
    name: str
    operands: tuple[float, ...]
    seed: int = 0
    stream: int = 0
    offset: int = 0
    samples: int = 512
    dtype: Dtype = F64
    log: bool = False
    # The branches that the request exists for, so that its name stays true.
    reaches: tuple[str, ...] = ()

"""What a distribution's module in distributions/ gives to the rest of the reference.

The module is named as the distribution is, and has:

- `sample(words, *operands, log, trace)`, which returns one f64, or a list for a row,
  and adds the names of the branches that it took to the set `trace`;
- `limit(x, *operands, dtype, log, trace)`, only if the dtype affects the f64 sample;
- `OUTPUTS`, which names those of "log" and "int64" that it has;
- `REQUESTS`, a list of `Request`;
- `BRANCHES`, the names that the requests must reach between them.

A function, such as the CDF, has the same module. Its `sample` ignores the words.
"""

from typing import NamedTuple

from floats import F64, Dtype


class Request(NamedTuple):
    name: str
    operands: tuple[float, ...]
    # An offset that was chosen for a rare branch holds for one seed and stream only.
    seed: int = 0x9D2C5680F1E2A3B4
    stream: int = 0xC6A4A7935BD1E995
    offset: int = 0
    samples: int = 256
    dtype: Dtype = F64
    log: bool = False
    # The branches that the request exists for, so that its name stays true.
    reaches: tuple[str, ...] = ()
    # The length of a row, whose values repeat the operands. 0 without rows.
    width: int = 0
    # The one component of each row that is wanted, or -1 for all.
    component: int = -1
    # The last operand is then a row's trials, and the row repeats the other three.
    has_trials: bool = False

    @property
    def values(self) -> tuple[float, ...]:
        """The parameters, with a row's written out."""
        period = 3 if self.has_trials else 4
        row = tuple(self.operands[k % period] for k in range(self.width))
        return row + self.operands[period:] if row else self.operands

    def reaching(self, *names: str) -> "Request":
        return self._replace(reaches=self.reaches + names)

    def around(self, index: int, *names: str) -> "Request":
        """Centred on the index at which these rare branches are taken."""
        return self._replace(offset=index - self.samples // 2).reaching(*names)

    def at_the_end(self) -> "Request":
        """Up to the last index, with every bit of the seed and the stream set."""
        ones = 2**64 - 1
        return self._replace(seed=ones, stream=ones, offset=2**56 - self.samples)


def call(name: str, *operands: float, dtype: Dtype = F64, log: bool = False) -> Request:
    """The request for one value of a function."""
    return Request(name, operands, samples=1, dtype=dtype, log=log)

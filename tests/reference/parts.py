"""The words of a family, and the gamma and normal parts that are made from them.

Each part adds the branches that it takes to `trace`, as in "gamma 1: wedge accept".
"""

import functools
import math
from typing import NamedTuple

from elementary import log
from philox import Pair, PhiloxWords, unit
from sampler import Words, edge_branches, variate
from ziggurat import propose, settle


@functools.lru_cache
def _sequence(seed: int, stream: int, family: int) -> Pair:
    return PhiloxWords(seed, stream, family).draw(255)


def derived(words: PhiloxWords, family: int) -> PhiloxWords:
    """The same index in the family's own sequence."""
    return PhiloxWords(*_sequence(words.seed, words.stream, family), words.i)


def more(words: Words, part: int, n: int) -> Pair:
    return words.draw(128 * part + n)


class _PartWords(NamedTuple):
    """What gamma's `variate` sees in the place of its own words."""

    words: Words
    w: int
    part: int

    def shared(self, n: int) -> int:
        assert n == 0
        return self.w

    def draw(self, n: int) -> Pair:
        return more(self.words, self.part, n)


def gamma_part(
    words: Words, shape: float, w: int, boost: int, part: int, trace: set[str]
) -> tuple[float, float]:
    """The g and m of a variate g exp(m 2^64)."""
    taken: set[str] = set()
    g = variate(_PartWords(words, w, part), shape, taken)
    if shape >= 1:
        form, m = "plain", 0.0
    elif shape == 0:
        form, m = "shape 0", -math.inf
    else:
        form, m = "boosted", log(unit(boost)) * (1 / (shape * 2.0**64))
    trace.update(f"gamma {part}: {name}" for name in (*taken, form))
    return g, m


def normal_part(words: Words, w: int, part: int, trace: set[str]) -> float:
    for j in range(32):
        x, accepted = propose(w)
        if not accepted:
            x, accepted = settle(w, x, more(words, part, 3 + 2 * j))
            names = edge_branches(w, j, x, accepted)
            trace.update(f"normal {part}: {name}" for name in names)
        if accepted:
            trace.add(f"normal {part}: ends on attempt {j}")
            return x
        w = more(words, part, 2 + 2 * j)[1]
    trace.add(f"normal {part}: attempt cap")
    return 0.0

"""The random parts of the distributions in docs/algorithm_family.md.

Each function adds the names of the branches that it takes to `trace`.
"""

import functools
import math
from typing import NamedTuple

import mpmath
from elementary import LOG, LOWER, THIRD, exp_parts, log, log_from, poly, split
from floats import fma
from philox import Pair, PhiloxWords, bits, unit
from sampler import variate
from ziggurat import propose, settle

ROOT_2PI = float.fromhex("0x1.40d931ff62706p+1")


@functools.cache
def _derived(seed: int, stream: int, family: int) -> Pair:
    return PhiloxWords(seed, stream, family).draw(255)


def derive(words: PhiloxWords, family: int) -> PhiloxWords:
    """The words of the same index in the family's own sequence."""
    return PhiloxWords(*_derived(words.seed, words.stream, family), words.i)


def more(words: PhiloxWords, part: int, n: int) -> Pair:
    return words.draw(128 * part + n)


class _PartWords(NamedTuple):
    """The words that a gamma part gives to `variate`."""

    words: PhiloxWords
    w: int
    part: int

    def shared(self, n: int) -> int:
        assert n == 0
        return self.w

    def draw(self, n: int) -> Pair:
        return more(self.words, self.part, n)


def gamma_part(
    words: PhiloxWords, shape: float, w: int, boost: int, part: int, trace: set[str]
) -> tuple[float, float]:
    taken = {"plain" if shape >= 1 else "boosted" if shape else "shape 0"}
    g = variate(_PartWords(words, w, part), shape, taken)
    trace.update(f"gamma {part} {name}" for name in taken)
    if shape >= 1:
        return g, 0.0
    if shape == 0:
        return g, -math.inf
    return g, log(unit(boost)) * (1 / (shape * 2.0**64))


def gamma_attempts(*parts: int) -> tuple[str, ...]:
    """The branches that between them use every kind of word of these gamma parts."""
    names = (
        *("squeeze", "full accept", "full reject", "wedge accept", "wedge reject"),
        *("ends on attempt 1", "ends on attempt 2"),
    )
    return tuple(f"gamma {part} {name}" for part in parts for name in names)


def gamma_branches(*parts: int) -> set[str]:
    forms = {f"gamma {part} {form}" for part in parts for form in ("plain", "boosted")}
    return {*gamma_attempts(*parts), *forms}


def normal_part(words: PhiloxWords, w: int, part: int, trace: set[str]) -> float:
    for j in range(32):
        x, accepted = propose(w)
        place = "core"
        if not accepted:
            x, accepted = settle(w, x, more(words, part, 3 + 2 * j))
            tail = "negative tail" if x < 0 else "positive tail"
            place = "wedge" if bits(w, 9, 0) else tail
        trace.add(f"normal {place} {'accept' if accepted else 'reject'}")
        if accepted:
            trace.add(f"normal ends on attempt {j}")
            return x
        w = more(words, part, 2 + 2 * j)[1]
    return 0.0


@functools.cache
def _exact_stirling(k: int) -> float:
    with mpmath.workprec(200):
        power = (k + 0.5) * mpmath.log(k)
        return float(mpmath.loggamma(k + 1) - power + k - mpmath.log(2 * mpmath.pi) / 2)


def stirling(k: float) -> float:
    if k < 16:
        return _exact_stirling(int(k))
    r = 1 / k
    s = r * r
    inner = fma(s, fma(s, 1 / 1188, -1 / 1680), 1 / 1260)
    return r * fma(s, fma(s, inner, -1 / 360), 1 / 12)


def deviance(mean: float, k: float, delta: float, trace: set[str]) -> float:
    f = delta / mean
    m, e = split(max(f + 1, 2.0**-60), LOWER)
    trace.add(f"deviance e {'=' if e == 0 else '<' if e < 0 else '>'} 0")
    if e == 0:
        inner = fma(f + 1, poly(LOG, f), THIRD)
        return delta * f * fma(f, fma(f, inner, -1 / 6), 0.5)
    return fma(k, log_from(m - 1, e, poly(LOG, m - 1)), -delta)


def envelope(mean: float) -> tuple[float, float, float, float]:
    """The constants a, b, height and squeeze of a mean of 10 or more."""
    b = fma(2.53, math.sqrt(mean), 0.931)
    a = fma(0.02483, b, -0.059)
    height = (1.1239 + 1.1328 / (b - 3.4)) * 1.01
    return a, b, height, (0.9277 - 3.6224 / (b - 2)) * 0.98


def _by_inversion(mean: float, u: float) -> int:
    p, e = exp_parts(-mean)
    total = term = math.ldexp(p, e)
    for k in range(63):
        if not u > total:
            return k
        term = term * (mean * (1 / (k + 1)))
        if not total + term > total:
            return k
        total = total + term
    return 63


def _by_rejection(words: PhiloxWords, mean: float, part: int, trace: set[str]) -> float:
    a, b, height, squeeze = envelope(mean)
    base = float(math.floor(mean))
    fraction = mean - base
    for j in range(64):
        trace.add(f"poisson attempt {j}")
        first, second = more(words, part, 2 + j)
        u = unit(first) - 0.5
        v = unit(second)
        r = 1 / (0.5 - abs(u))
        step = float(math.floor(fma(fma(2 * a, r, b), u, fraction + 0.43)))
        k = base + step
        if abs(u) <= 0.43 and v < squeeze:
            trace.add("poisson squeeze")
            return k
        if k < 0:
            trace.add("poisson k < 0")
            continue
        w = v * height / fma(a * r, r, b)
        if k == 0:
            accepted = log(w) < -mean
        else:
            bound = -(stirling(k) + deviance(mean, k, step - fraction, trace))
            accepted = log(w * math.sqrt(k) * ROOT_2PI) < bound
        size = "k = 0" if k == 0 else "k < 16" if k < 16 else "k >= 16"
        trace.add(f"poisson {size} {'accept' if accepted else 'reject'}")
        if accepted:
            return k
    return base


def poisson_part(words: PhiloxWords, mean: float, part: int, trace: set[str]) -> float:
    if math.isinf(mean):
        trace.add("poisson infinite mean")
        return math.inf
    if mean < 10:
        trace.add("poisson small mean" if mean else "poisson mean 0")
        return float(_by_inversion(mean, unit(more(words, part, 2)[0])))
    if mean > 2**53:
        trace.add("poisson huge mean")
    return _by_rejection(words, mean, part, trace)


# What every distribution with a Poisson part reaches.
POISSON_BRANCHES = {
    *("poisson mean 0", "poisson small mean", "poisson huge mean"),
    *("poisson squeeze", "poisson k < 0", "poisson attempt 2"),
    *(f"poisson k {k} {v}" for k in ("< 16", ">= 16") for v in ("accept", "reject")),
    *(f"deviance e {sign} 0" for sign in "<=>"),
}

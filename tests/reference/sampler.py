"""The gamma variate and the f64 sample.

Each function adds the names of the branches that it takes to `trace`.
"""

import math
from typing import Protocol

from elementary import LOG, LOWER, THIRD, below_exp, exp_parts, log, poly, split
from floats import fma, times_power_of_two
from philox import Pair, bits, uniform, unit
from ziggurat import LAYERS, propose, settle

K = 2**18 / 12


class Words(Protocol):
    """The random words of one index."""

    def shared(self, n: int) -> int: ...

    def draw(self, n: int) -> Pair: ...


def constants(shape: float) -> tuple[float, float]:
    d = shape - THIRD if shape >= 1 else shape + 2 * THIRD
    return d, 1 / (3 * math.sqrt(d))


def candidate(d: float, y: float, trace: set[str]) -> float:
    if d >= 256:
        trace.add("large d")
        return fma(d * y, fma(y, y + 3, 3), d)
    trace.add("small d")
    a = fma(d, y, d)
    b = fma(a, y, a)
    return fma(b, y, b)


def squeeze(w: int, x: float, y: float) -> bool:
    p = 1024 * bits(w, 17, 10)
    s = x * y
    return s * s * fma(y, K / 5, K) < fma(p, y, p)


def log_acceptance(d: float, x: float, y: float) -> float:
    if split(y + 1, LOWER)[1] == 0:
        s = x * y
        return s * s * poly(LOG, y) * THIRD
    return 3 * d * fma(-y, fma(fma(y, THIRD, -0.5), y, 1), log(y + 1))


def edge_branches(w: int, j: int, x: float, normal: bool) -> set[str]:
    layer = bits(w, 9, 0)
    verdict = "accept" if normal else "reject"
    if layer == 0:
        names = {f"{'negative' if x < 0 else 'positive'} tail {verdict}"}
    else:
        names = {f"{'top layer' if layer == LAYERS - 1 else 'wedge'} {verdict}"}
    if j > 0:
        names.add(f"later {'wedge' if layer else 'tail'} {verdict}")
    return names


def _test_branches(w: int, y: float, accepted: bool) -> set[str]:
    if y <= -1:
        return {"y <= -1"}
    k = split(y + 1, LOWER)[1]
    arm = "k = 0" if k == 0 else "k < 0" if k < 0 else "k > 0"
    verdict = "accept" if accepted else "reject"
    names = {f"full {verdict}", f"full {verdict}, {arm}"}
    if bits(w, 17, 10) == 0:
        names.add(f"prefix 0 {verdict}")
    return names


def variate(words: Words, shape: float, trace: set[str]) -> float:
    d, c = constants(shape)
    w = words.shared(0)
    for j in range(32):
        x, normal = propose(w)
        if normal and squeeze(w, x, x * c):
            trace.update(("squeeze", f"ends on attempt {j}"))
            return candidate(d, x * c, trace)
        if not normal:
            x, normal = settle(w, x, words.draw(3 + 2 * j))
            trace.update(edge_branches(w, j, x, normal))
        y = x * c
        first, second = words.draw(2 + 2 * j)
        u = 1 - uniform(bits(w, 17, 10) * 2**44 + bits(first, 63, 20))
        if normal:
            accepted = y > -1 and below_exp(u, log_acceptance(d, x, y))
            trace.update(_test_branches(w, y, accepted))
            if accepted:
                trace.add(f"ends on attempt {j}")
                return candidate(d, y, trace)
        w = second
    trace.add("attempt cap")
    return d


def sample(
    words: Words, shape: float, scale: float, log_output: bool, trace: set[str]
) -> float:
    g = variate(words, shape, trace)
    sm, se = split(scale, 0.5)
    if shape >= 1:
        trace.add("plain log" if log_output else "plain")
        return log(g * sm, se) if log_output else g * scale
    t = log(unit(words.shared(1))) * 2.0**64 * (1 / (shape * 2.0**64))
    trace.add("boosted log" if log_output else "boosted")
    if log_output:
        return log(g * sm, se) + t
    if t < -2048:
        trace.add("-2048 bound")
    p, k = exp_parts(max(t, -2048))
    return times_power_of_two(g * sm * p, k + se)

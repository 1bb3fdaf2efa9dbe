"""The Poisson part.

It adds the branches that it takes to `trace`, as in "poisson 1: squeeze".
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import mpmath
from elementary import LOG, LOWER, THIRD, exp_parts, log, log_from, poly, split
from floats import fma
from parts import more
from philox import unit
from sampler import Words

ROOT_2PI = float.fromhex("0x1.40d931ff62706p+1")


def _nearest_stirling(k: int) -> float:
    with mpmath.workprec(200):
        approximation = (k + 0.5) * mpmath.log(k) - k + mpmath.log(2 * mpmath.pi) / 2
        return float(mpmath.loggamma(k + 1) - approximation)


STIRLING = {k: _nearest_stirling(k) for k in range(1, 16)}


def stirling(k: float, taken: set[str]) -> float:
    if k < 16:
        taken.update(("stirling table", f"stirling of {k:.0f}"))
        return STIRLING[int(k)]
    taken.add("stirling series")
    r = 1 / k
    s = r * r
    inner = fma(s, fma(s, 1 / 1188, -1 / 1680), 1 / 1260)
    return r * fma(s, fma(s, inner, -1 / 360), 1 / 12)


def deviance(k: float, delta: float, mean: float, taken: set[str]) -> float:
    f = delta / mean
    m, e = split(max(f + 1, 2.0**-60), LOWER)
    if e == 0:
        taken.add("deviance near")
        inner = fma(f + 1, poly(LOG, f), THIRD)
        return delta * f * fma(f, fma(f, inner, -1 / 6), 0.5)
    taken.add("deviance below" if e < 0 else "deviance above")
    return fma(k, log_from(m - 1, e, poly(LOG, m - 1)), -delta)


class Envelope(NamedTuple):
    a: float
    b: float
    height: float
    squeeze: float


def envelope(mean: float) -> Envelope:
    b = fma(2.53, math.sqrt(mean), 0.931)
    return Envelope(
        a=fma(0.02483, b, -0.059),
        b=b,
        height=(1.1239 + 1.1328 / (b - 3.4)) * 1.01,
        squeeze=(0.9277 - 3.6224 / (b - 2)) * 0.98,
    )


def invert(
    u: float, term: float, ratio: Callable[[int], float], taken: set[str]
) -> float:
    """`term` is the probability of 0, and ratio(k) that of k + 1 over that of k."""
    total = term
    for k in range(63):
        if not u > total:
            taken.add("sum reached later" if k else "sum reached at once")
            return float(k)
        term = term * ratio(k)
        if not total + term > total:
            taken.add("sum stalls")
            return float(k)
        total = total + term
    taken.add("sum cap")
    return 63.0


def _full_test(w: float, k: float, delta: float, mean: float, taken: set[str]) -> bool:
    arms: set[str] = set()
    if k == 0:
        arms.add("k = 0")
        accepted = log(w) < -mean
    else:
        bound = -(stirling(k, arms) + deviance(k, delta, mean, arms))
        accepted = log(w * math.sqrt(k) * ROOT_2PI) < bound
    verdict = "accept" if accepted else "reject"
    taken.update(arms, (f"{arm} {verdict}" for arm in arms))
    return accepted


def _by_rejection(words: Words, mean: float, part: int, taken: set[str]) -> float:
    a, b, height, squeeze = envelope(mean)
    base = float(math.floor(mean))
    fraction = mean - base
    for j in range(64):
        first, second = more(words, part, 2 + j)
        u = unit(first) - 0.5
        v = unit(second)
        r = 1 / (0.5 - abs(u))
        step = float(math.floor(fma(fma(2 * a, r, b), u, fraction + 0.43)))
        k = base + step
        if k - base != step:
            taken.add("k rounded")
        if abs(u) <= 0.43 and v < squeeze:
            taken.update(("squeeze", f"ends on attempt {j}"))
            return k
        if k < 0:
            taken.add("k < 0")
            continue
        w = v * height / fma(a * r, r, b)
        if _full_test(w, k, step - fraction, mean, taken):
            taken.add(f"ends on attempt {j}")
            return k
    taken.add("attempt cap")
    return base


def poisson_part(words: Words, mean: float, part: int, trace: set[str]) -> float:
    taken = {"mean 0"} if mean == 0 else set()
    if math.isinf(mean):
        taken.add("infinite mean")
        k = math.inf
    elif mean < 10:
        u, none = unit(more(words, part, 2)[0]), math.ldexp(*exp_parts(-mean))
        k = invert(u, none, lambda i: mean * (1 / (i + 1)), taken)
    else:
        k = _by_rejection(words, mean, part, taken)
    trace.update(f"poisson {part}: {name}" for name in taken)
    return k

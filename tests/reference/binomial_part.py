"""The binomial part, with the count that is made of it.

It adds the branches that it takes to `trace`, as in "binomial: squeeze".
"""

import math

from elementary import exp_parts, log
from floats import fma
from parts import more
from philox import unit
from poisson_part import ROOT_2PI, Envelope, deviance, invert, stirling
from sampler import Words
from scaling import log1p


def envelope(n: float, q: float) -> Envelope:
    mean = n * q
    b = fma(2.53, math.sqrt(fma(-mean, q, mean)), 1.15)
    return Envelope(
        a=fma(0.0248, b, fma(0.01, q, -0.0873)),
        b=b,
        height=fma(2.035, 1 / b, 1.129),
        squeeze=fma(-4.2, 1 / b, 0.92),
    )


def _side(count: float, delta: float, mean: float, taken: set[str]) -> float:
    if count == 0:
        return -mean
    return -(stirling(count, taken) + deviance(count, delta, mean, taken))


def log_bound(
    n: float, mean: float, k: float, others: float, delta: float, taken: set[str]
) -> float:
    sides = _side(k, delta, mean, taken) + _side(others, -delta, n - mean, taken)
    return sides + stirling(n, set())


def _step(words: Words, n: float, q: float, taken: set[str]) -> float:
    a, b, height, squeeze = envelope(n, q)
    mean = n * q
    base = float(math.floor(mean))
    fraction = (mean - base) + fma(n, q, -mean)
    for j in range(64):
        first, second = more(words, 0, 2 + j)
        u = unit(first) - 0.5
        v = unit(second)
        r = 1 / (0.5 - abs(u))
        step = float(math.floor(fma(fma(2 * a, r, b), u, fraction + 0.5)))
        if abs(u) <= 0.43 and v < squeeze:
            taken.update(("squeeze", f"ends on attempt {j}"))
            return step
        k, others = base + step, (n - base) - step
        if min(k, others) < 0:
            taken.add("k < 0" if k < 0 else "k > n")
            continue
        level = v * height / fma(a * r, r, b)
        arms = {"k = 0"} if k == 0 else {"k = n"} if others == 0 else set()
        if not arms:
            level = level * math.sqrt(k * others / n) * ROOT_2PI
        accepted = log(level) < log_bound(n, mean, k, others, step - fraction, arms)
        taken.update(f"{arm} {'accept' if accepted else 'reject'}" for arm in arms)
        if accepted:
            taken.add(f"ends on attempt {j}")
            return step
    taken.add("attempt cap")
    return 0.0


def binomial_count(
    words: Words, n: float, q: float, flipped: bool, trace: set[str]
) -> float:
    """The successes at a chance of at most 1/2, or if `flipped` the failures."""
    taken = {"flipped" if flipped else "plain"}
    if n * q < 10:
        none = math.ldexp(*exp_parts(n * log1p(-q)))
        odds = q / (1 - q)
        u = unit(more(words, 0, 2)[0])
        base = 0.0
        step = invert(u, none, lambda i: (n - i) * (odds * (1 / (i + 1))), taken)
    else:
        base, step = float(math.floor(n * q)), _step(words, n, q, taken)
    if int(base + step) != int(base) + int(step):
        taken.add("k rounded")
    trace.update(f"binomial: {name}" for name in taken)
    # Python rounds a whole number once, to the nearest f64.
    k = int(base) + int(step)
    return float(int(n) - k if flipped else k)

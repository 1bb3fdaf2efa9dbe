"""The models that are timed, and each as a user of NumPy or of Numba would write it.

A peer takes a generator and a count, and returns that many scenarios.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import gammad
import numpy as np

Peer = Callable[[Any, int], Any]


class Case(NamedTuple):
    name: str
    model: gammad.Model
    size: int
    arrays: Peer
    loops: Peer  # For Numba to compile.


LINES = np.arange(200)
LAM, SHAPE, SCALE = 0.05 * 1.025**LINES, 0.6 + LINES % 13 / 5, 1.0 + LINES % 7
DEDUCTIBLE, LIMIT = 0.5 * LAM * SHAPE * SCALE, 3 * LAM * SHAPE * SCALE


def book() -> Case:
    text = """
    z = gamma(4, scale=0.25)
    total = 0
    for i in range(len(lam)):
        claims = compound_poisson_gamma(lam[i] * z, shape[i], scale=scale[i])
        total += min(max(claims - deductible[i], 0), limit[i])
    return total
    """

    def arrays(rng: Any, n: int) -> Any:
        z, total = rng.gamma(4, 0.25, n), np.zeros(n)
        for i in LINES:
            claims = rng.gamma(rng.poisson(LAM[i] * z) * SHAPE[i], SCALE[i])
            total += np.clip(claims - DEDUCTIBLE[i], 0, LIMIT[i])
        return total

    def loops(rng: Any, n: int) -> Any:
        total = np.zeros(n)
        for k in range(n):
            z = rng.gamma(4, 0.25)
            for i in range(len(LAM)):
                claims = rng.gamma(rng.poisson(LAM[i] * z) * SHAPE[i], SCALE[i])
                total[k] += min(max(claims - DEDUCTIBLE[i], 0), LIMIT[i])
        return total

    data = {"lam": LAM, "shape": SHAPE, "scale": SCALE}
    model = gammad.Model(text, deductible=DEDUCTIBLE, limit=LIMIT, **data)
    return Case("book", model, 8192, arrays, loops)


def variance_gamma() -> Case:
    text = """
    x = 0
    for day in range(250):
        clock = gamma(0.02, scale=0.2)
        x += 0.12 * sqrt(clock) * normal() - 0.14 * clock
    return x
    """

    def arrays(rng: Any, n: int) -> Any:
        x = np.zeros(n)
        for _ in range(250):
            clock = rng.gamma(0.02, 0.2, n)
            x += 0.12 * np.sqrt(clock) * rng.standard_normal(n) - 0.14 * clock
        return x

    def loops(rng: Any, n: int) -> Any:
        x = np.zeros(n)
        for k in range(n):
            for _ in range(250):
                clock = rng.gamma(0.02, 0.2)
                x[k] += 0.12 * math.sqrt(clock) * rng.standard_normal() - 0.14 * clock
        return x

    return Case("variance gamma", gammad.Model(text), 8192, arrays, loops)


def cox_ingersoll_ross() -> Case:
    decay = math.exp(-1.5 / 250)
    unit, df = 0.09 * (1 - decay) / 6, 0.24 / 0.09
    text = """
    r, total = 0.04, 0
    for day in range(250):
        r = unit * noncentral_chisquare(df, r * (decay / unit))
        total += r
    return total / 250
    """

    def arrays(rng: Any, n: int) -> Any:
        r, total = np.full(n, 0.04), np.zeros(n)
        for _ in range(250):
            r = unit * rng.noncentral_chisquare(df, r * (decay / unit))
            total += r
        return total / 250

    def loops(rng: Any, n: int) -> Any:
        total = np.zeros(n)
        for k in range(n):
            r = 0.04
            for _ in range(250):
                r = unit * rng.noncentral_chisquare(df, r * (decay / unit))
                total[k] += r
        return total / 250

    model = gammad.Model(text, unit=unit, df=df, decay=decay)
    return Case("Cox-Ingersoll-Ross", model, 8192, arrays, loops)


def claims(mean: float) -> Case:
    text = """
    ceded = 0
    for claim in range(poisson(mean)):
        ceded += min(max(gamma(1.5, scale=2) - 2, 0), 8)
    return ceded
    """

    def arrays(rng: Any, n: int) -> Any:
        years = np.repeat(np.arange(n), rng.poisson(mean, n))
        return np.bincount(years, np.clip(rng.gamma(1.5, 2, len(years)) - 2, 0, 8), n)

    def loops(rng: Any, n: int) -> Any:
        ceded = np.zeros(n)
        for k in range(n):
            for _ in range(rng.poisson(mean)):
                ceded[k] += min(max(rng.gamma(1.5, 2) - 2, 0), 8)
        return ceded

    size = 1 << 19 if mean < 1 else 1 << 15
    return Case(
        f"claims, mean {mean}", gammad.Model(text, mean=mean), size, arrays, loops
    )


def epidemic() -> Case:
    text = """
    ill, total = 1, 0
    for generation in range(40):
        total += ill
        ill = negative_binomial(0.3 * ill, 0.25)
        if ill == 0:
            break
    return total
    """

    def arrays(rng: Any, n: int) -> Any:
        ill, total, alive = np.ones(n), np.zeros(n), np.arange(n)
        for _ in range(40):
            total[alive] += ill
            ill = rng.negative_binomial(0.3 * ill, 0.25)
            ill, alive = ill[ill > 0], alive[ill > 0]
        return total

    def loops(rng: Any, n: int) -> Any:
        total = np.zeros(n)
        for k in range(n):
            ill = 1
            for _ in range(40):
                total[k] += ill
                ill = rng.negative_binomial(0.3 * ill, 0.25)
                if ill == 0:
                    break
        return total

    return Case("epidemic", gammad.Model(text), 1 << 17, arrays, loops)


def queue() -> Case:
    text = """
    wait, late = 0, 0
    for customer in range(200):
        wait = max(wait + gamma(2, scale=0.45) - exponential(), 0)
        if wait > 5:
            late += log1p(wait - 5)
    return late
    """

    def arrays(rng: Any, n: int) -> Any:
        wait, late = np.zeros(n), np.zeros(n)
        for _ in range(200):
            wait += rng.gamma(2, 0.45, n) - rng.standard_exponential(n)
            np.maximum(wait, 0, out=wait)
            late += np.log1p(np.maximum(wait - 5, 0))
        return late

    def loops(rng: Any, n: int) -> Any:
        late = np.zeros(n)
        for k in range(n):
            wait = 0.0
            for _ in range(200):
                wait = max(wait + rng.gamma(2, 0.45) - rng.standard_exponential(), 0)
                if wait > 5:
                    late[k] += math.log1p(wait - 5)
        return late

    return Case("queue", gammad.Model(text), 8192, arrays, loops)


def all_cases() -> list[Case]:
    paths = [book(), variance_gamma(), cox_ingersoll_ross()]
    return [*paths, claims(0.1), claims(30), epidemic(), queue()]

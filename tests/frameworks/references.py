"""Exact values from mpmath, and the statistical tests that the frameworks share.

Each statistical test rejects a right sampler less than once in a million runs.
"""

from typing import Any

import mpmath
import numpy as np
import scipy.stats

mpmath.mp.dps = 40


def cdf(x: Any, a: Any, rate: Any = 1) -> Any:
    return mpmath.gammainc(a, 0, mpmath.mpf(x) * rate, regularized=True)


def density(x: Any, a: Any, rate: Any = 1) -> Any:
    z, a = mpmath.mpf(x) * rate, mpmath.mpf(a)
    return rate * mpmath.exp((a - 1) * mpmath.log(z) - z - mpmath.loggamma(a))


def slope(x: Any, a: Any, rate: Any = 1) -> Any:
    """d x / d a, with the CDF held fixed."""
    return -mpmath.diff(lambda shape: cdf(x, shape, rate), a) / density(x, a, rate)


def follows(samples: Any, distribution: Any) -> bool:
    values = np.asarray(samples, float).ravel()
    return bool(scipy.stats.kstest(values, distribution.cdf).pvalue > 1e-6)


def averages(samples: Any, expected: Any) -> bool:
    """Along the first dimension, within six standard errors that are below 5%."""
    values = np.asarray(samples, float)
    error = values.std(0) / len(values) ** 0.5
    close = abs(values.mean(0) - expected) <= 6 * error
    return bool((close & (error < 0.05 * np.abs(expected))).all())


def tail(x: Any, a: Any, scale: Any, upper: bool, log: bool) -> Any:
    ends = (x / scale, mpmath.inf) if upper else (0, x / scale)
    p = mpmath.gammainc(a, *ends, regularized=True)
    return mpmath.log(p) if log else p


def tail_slopes(point: Any, upper: bool, log: bool) -> list[float]:
    """By each of the point's x, shape and scale."""

    def partial(k: int) -> float:
        def moved(t: Any) -> Any:
            x, a, scale = (v * mpmath.exp(t * (i == k)) for i, v in enumerate(point))
            return tail(x, a, scale, upper, log)

        return float(mpmath.diff(moved, 0) / point[k])

    return [partial(k) for k in range(3)]


_CENTRAL = [(1e-30, 0.01, 3), (0.7, 2.5, 0.3), (95, 30, 2), (2100, 2000, 1)]
# Each is a point, `upper` and `log`.
TAILS = (
    [(p, upper, log) for p in _CENTRAL for upper in (0, 1) for log in (0, 1)]
    + [((x, 2.5, 1), 1, 1) for x in (9000, 11_000, 1e15)]
    + [((1e-300, 20, 1), 0, 1), ((5000, 20_000, 1), 0, 1), ((5e4, 20_000.5, 1), 1, 1)]
)

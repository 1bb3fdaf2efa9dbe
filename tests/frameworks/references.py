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

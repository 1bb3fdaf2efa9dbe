"""Gamma's tails and their derivative, by mpmath. It shares no method with the kernels.

From shape 200 on, mpmath's own function is slow or fails, so the density is integrated.
"""

from typing import Any, TypeAlias

import mpmath as mp

mp.mp.dps = 50
Real: TypeAlias = Any  # A float or an mpf.


def log_density(a: Real, x: Real) -> mp.mpf:
    """Of log(x)."""
    with mp.workdps(80):
        return a * mp.log(x) - x - mp.loggamma(a)


def _outward(a: mp.mpf, x: mp.mpf, with_log: bool = False) -> mp.mpf:
    """The tail beyond x, away from the mean, over the density of log(x)."""
    unit = (1 if x >= a else -1) / max(abs(x - a), mp.sqrt(x), mp.sqrt(a))
    shift = mp.log(x) - mp.digamma(a)

    def integrand(t: mp.mpf) -> mp.mpf:
        s = unit * t
        with mp.workdps(45):
            power = (a - x) * s - x * (mp.expm1(s) - s)
        return mp.exp(power) * (shift + s if with_log else 1)

    with mp.workdps(20):
        cuts = [0, 1, 3, 7, 15, 31, 63]
        return abs(unit) * mp.quad(integrand, cuts, method="gauss-legendre")


def log_tails(a: Real, x: Real) -> tuple[mp.mpf, mp.mpf]:
    """The logarithms of the lower tail and of the upper."""
    a, x = mp.mpf(a), mp.mpf(x)
    upper = x >= a
    if a >= 200:
        own = log_density(a, x) + mp.log(_outward(a, x))
    elif x < a + 20:
        upper = False
        own = log_density(a, x) + mp.log(mp.hyp1f1(1, a + 1, x) / a)
    else:
        own = mp.log(mp.gammainc(a, x, regularized=True))
    other = mp.log1p(-mp.exp(own))
    return (other, own) if upper else (own, other)


def quantile_error(a: Real, x: Real, log_tail: Real, upper: bool) -> float:
    """The relative error of x as the point with this tail, by a step of Newton's."""
    if log_tail > -0.7:
        log_tail, upper = mp.log(-mp.expm1(log_tail)), not upper
    found = log_tails(a, x)[upper]
    return float(abs(found - log_tail) / mp.exp(log_density(a, x) - found))


def log_slope(a: Real, x: Real) -> mp.mpf:
    """d log(x) / d a, while the tails stay the same."""
    a, x = mp.mpf(a), mp.mpf(x)
    if a >= 200:
        return _outward(a, x, with_log=True) * (1 if x >= a else -1)
    upper, step = bool(x >= a), a * mp.mpf(10) ** -12
    low, high = (log_tails(a + side, x)[upper] for side in (-step, step))
    slope = (high - low) / (2 * step) * mp.exp((low + high) / 2 - log_density(a, x))
    return slope if upper else -slope

"""accuracy.py CASES [SEED]: the worst relative errors of gammad.special, by mpmath."""

import math
import random
import sys
from collections import defaultdict
from collections.abc import Iterator

import gammad
import mpmath as mp
from distributions.truncated_gamma import FAMILY
from gammad.special import gamma_cdf, gamma_quantile, gamma_shape_gradient
from oracle import log_slope, log_tails, quantile_error
from parts import derived
from philox import PhiloxWords, unit

# A function, whether the case is central, and the error.
Error = tuple[str, bool, float]
CENTRAL_TAIL = math.log(1e-16)


def errors_at(a: float, x: float) -> Iterator[Error]:
    """Of the CDF and the gradient at a point, and of the quantile of its tails."""
    tails = log_tails(a, x)
    central = a >= 1 and min(tails) > CENTRAL_TAIL
    for upper, tail in zip((False, True), tails, strict=True):
        for log in (False, True):
            exact = tail if log else mp.exp(tail)
            if not 1e-300 < abs(exact) < 1e15:
                continue
            found = gamma_cdf(x, a, upper=upper, log=log)
            yield "log CDF" if log else "CDF", central, float(abs(found / exact - 1))
            if (p := float(exact)) == 1 or (
                point := gamma_quantile(p, a, upper=upper, log=log)
            ) < 1e-300:
                continue
            yield (
                "quantile",
                central,
                quantile_error(a, point, p if log else mp.log(p), upper),
            )
    slope = log_slope(a, x)
    if x * slope > 1e-300:
        yield (
            "gradient",
            central,
            float(abs(gamma_shape_gradient(x, a) / (x * slope) - 1)),
        )


def truncation_error(a: float, low: float, high: float, seed: int) -> Iterator[Error]:
    """The reference gives the uniform behind the sample."""
    x = gammad.default_rng(seed).truncated_gamma(a, low=low, high=high)
    assert low <= x <= high
    if x < 1e-300:
        return
    u = mp.mpf(unit(derived(PhiloxWords(seed, 0, 0), FAMILY).draw(0)[0]))
    left = log_tails(a, low) if low else (-mp.inf, 0)
    right = log_tails(a, high) if high < math.inf else (0, -mp.inf)
    tails = [mp.log((1 - u) * mp.exp(left[k]) + u * mp.exp(right[k])) for k in (0, 1)]
    upper = tails[1] < tails[0]
    central = a >= 1 and min(tails) > CENTRAL_TAIL
    yield "truncated", central, quantile_error(a, x, tails[upper], upper)


def random_errors(cases: int, seed: int) -> Iterator[Error]:
    chance = random.Random(seed)

    def power(*ranges: tuple[float, float]) -> float:
        return float(10 ** chance.uniform(*chance.choice(ranges)))

    for case in range(cases):
        a = power((-10, 15), (-3, 2.2), (-1, 2.2), (-10, 0))
        tail = -power((-3, 15), (-1, 1.56), (2.5, 2.84), (-0.5, 0.5))
        x = gamma_quantile(tail, a, upper=chance.random() < 0.5, log=True)
        x = float(x) if x > 1e-300 else power((-300, 0))
        yield from errors_at(a, x)
        low, high = chance.choice(
            [(0, x), (x, math.inf), (x, x * (1 + power((-14, 3))))]
        )
        yield from truncation_error(a, low, high, case)


def worst_of(errors: Iterator[Error]) -> dict[tuple[str, bool], float]:
    worst: dict[tuple[str, bool], float] = defaultdict(float)
    for name, central, error in errors:
        worst[name, central] = max(
            worst[name, central], math.inf if math.isnan(error) else error
        )
    return worst


if __name__ == "__main__":
    found = worst_of(random_errors(int(sys.argv[1]), int([*sys.argv, "1"][2])))
    for (function, is_central), most in sorted(found.items()):
        print(f"{function:10} {'central' if is_central else 'elsewhere':10} {most:.2g}")

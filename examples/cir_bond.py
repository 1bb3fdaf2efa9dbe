"""Prices a bond under the Cox-Ingersoll-Ross model, with exact steps.

The short rate follows dr = KAPPA (THETA - r) dt + SIGMA sqrt(r) dW, which is also the
variance in Heston's model. Each step is a scaled noncentral chi-squared draw. These
parameters let the rate reach 0, where Euler's steps would go negative.
"""

import math
import sys

import gammad
import numpy as np

KAPPA, THETA, SIGMA, START, YEARS = 0.5, 0.04, 0.3, 0.03, 5.0
PATHS, STEPS = 200_000, 100


def simulated_price(rng: gammad.Generator) -> tuple[float, float]:
    """And its standard error."""
    step = YEARS / STEPS
    decay = math.exp(-KAPPA * step)
    unit = SIGMA**2 * (1 - decay) / (4 * KAPPA)
    df = 4 * KAPPA * THETA / SIGMA**2
    rate, integral = np.full(PATHS, START), np.zeros(PATHS)
    for _ in range(STEPS):
        following = unit * rng.noncentral_chisquare(df, rate * decay / unit)
        integral += (rate + following) * step / 2
        rate = following
    discounts = np.exp(-integral)
    return discounts.mean(), discounts.std() / math.sqrt(PATHS)


def exact_price() -> float:
    h = math.sqrt(KAPPA**2 + 2 * SIGMA**2)
    growth = math.expm1(h * YEARS)
    bottom = 2 * h + (KAPPA + h) * growth
    base = 2 * h * math.exp((KAPPA + h) * YEARS / 2) / bottom
    power = 2 * KAPPA * THETA / SIGMA**2
    return math.pow(base, power) * math.exp(-2 * growth / bottom * START)


price, error = simulated_price(gammad.default_rng(42))
print(f"The bond costs {price:.5f} +- {error:.5f}, and exactly {exact_price():.5f}.")
sys.exit(0 if abs(price - exact_price()) < 5 * error else 1)

"""The value at risk of a CreditRisk+ book with three sectors.

Each sector has a gamma factor of mean 1. Given those, each loan defaults a Poisson
number of times. The exact distribution comes from its generating function, by an FFT.
"""

import math
import sys

import gammad
import numpy as np

LOANS, SCENARIOS, LEVEL = 60, 1_000_000, 0.999
variance = np.array([0.5, 1.0, 1.5])
loan = np.arange(LOANS)
exposure, default_rate = 1 + loan * 7 % 20, 0.005 + 0.001 * (loan % 30)
weight = np.full((LOANS, 3), 0.15)
weight[loan, loan % 3] = 0.7

book = gammad.Model(
    """
    factor = zeros(len(variance))
    for k in range(len(variance)):
        factor[k] = gamma(1 / variance[k], scale=variance[k])
    loss = 0
    for i in range(len(exposure)):
        mix = 0
        for k in range(len(variance)):
            mix += weight[i, k] * factor[k]
        loss += exposure[i] * poisson(default_rate[i] * mix)
    return loss
    """,
    variance=variance,
    exposure=exposure,
    default_rate=default_rate,
    weight=weight,
)


def exact_cdf(points: int = 4096) -> np.ndarray:
    z = np.exp(-2j * np.pi * np.arange(points) / points)
    sectors = (z[:, None] ** exposure - 1) @ (default_rate[:, None] * weight)
    generating = np.prod((1 - variance * sectors) ** (-1 / variance), axis=1)
    return np.cumsum(np.fft.ifft(generating).real)


with gammad.connect() as client:
    risk = client.quantiles(book, LEVEL, size=SCENARIOS, seed=42)
cdf, found = exact_cdf(), int(risk.values)
low, high = risk.intervals
print(f"The value at risk is {found}, between {low:g} and {high:g}.")
print(f"The shortfall is {risk.shortfalls:.1f}.")
print(f"The exact value at risk is {np.searchsorted(cdf, LEVEL)}.")
slack = 5 * math.sqrt(LEVEL * (1 - LEVEL) / SCENARIOS)
sys.exit(0 if cdf[found - 1] - slack < LEVEL < cdf[found] + slack else 1)

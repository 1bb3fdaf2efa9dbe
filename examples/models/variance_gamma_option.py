"""A call option under the variance-gamma model, and its sensitivity to sigma.

Other data leave a model's random numbers as they are, so a finite difference has little
noise. Given the gamma clock, the price is Black and Scholes's. The exact one is an
integral of that.
"""

import math
import sys

import gammad
import numpy as np

SPOT, STRIKE, RATE, YEARS, THETA, NU, SIGMA = 100, 105, 0.03, 1.0, -0.14, 0.2, 0.2
PATHS, BUMP = 1_000_000, 0.001

option = gammad.Model(
    """
    x = 0
    for month in range(12):
        clock = gamma(years / 12 / nu, scale=nu)
        x += theta * clock + sigma * sqrt(clock) * normal()
    drift = rate + log(1 - theta * nu - sigma**2 * nu / 2) / nu
    return exp(-rate * years) * max(spot * exp(drift * years + x) - strike, 0)
    """,
    spot=SPOT,
    strike=STRIKE,
    rate=RATE,
    years=YEARS,
    theta=THETA,
    nu=NU,
    sigma=SIGMA,
)


def exact_price(sigma: float) -> float:
    clock, step = np.linspace(1e-4, 12, 20_000, retstep=True)
    shape = YEARS / NU
    density = (clock / NU) ** (shape - 1) * np.exp(-clock / NU) / math.gamma(shape) / NU
    drift = RATE + math.log(1 - THETA * NU - sigma**2 * NU / 2) / NU
    spread = sigma * np.sqrt(clock)
    forward = SPOT * np.exp(drift * YEARS + THETA * clock + spread**2 / 2)
    d = np.log(forward / STRIKE) / spread + spread / 2
    cdf = np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2)
    given_clock = forward * cdf(d) - STRIKE * cdf(d - spread)
    return float(math.exp(-RATE * YEARS) * (given_clock * density).sum() * step)


with gammad.connect() as client:
    price = client.moments(option, size=PATHS, seed=42)
    up, down = (
        client.sample(option.with_data(sigma=SIGMA + bump), PATHS, seed=42)
        for bump in (BUMP, -BUMP)
    )
slopes = (up - down) / (2 * BUMP)
exact_slope = (exact_price(SIGMA + BUMP) - exact_price(SIGMA - BUMP)) / (2 * BUMP)
assert price.mean is not None and price.standard_error is not None
rows = [
    ("price", price.mean, price.standard_error, exact_price(SIGMA)),
    ("sensitivity", slopes.mean(), slopes.std() / math.sqrt(PATHS), exact_slope),
]
for name, found, error, exact in rows:
    print(f"The {name} is {found:.3f} +- {error:.3f}, and exactly {exact:.3f}.")
sys.exit(0 if all(abs(x - exact) < 5 * error for _, x, error, exact in rows) else 1)

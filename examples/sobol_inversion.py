"""Quasi-Monte Carlo: gamma samples from Sobol points, by inversion.

It estimates the mean of exp(-x - y) for two gamma variates, which has a closed form.
"""

import sys

import gammad
import numpy as np
from scipy.stats import qmc

SHAPES, RATE, POINTS = np.array([0.5, 2.5]), 3.0, 2**16

points = qmc.Sobol(len(SHAPES), seed=42).random(POINTS)
by_inversion = gammad.special.gamma_quantile(points, SHAPES, rate=RATE)
at_random = gammad.default_rng(42).gamma(SHAPES, rate=RATE, size=points.shape)

exact = (RATE / (RATE + 1)) ** SHAPES.sum()
sobol, plain = (np.exp(-x.sum(axis=1)) - exact for x in (by_inversion, at_random))
usual = plain.std() / np.sqrt(POINTS)
print(
    f"Sobol points are off by {abs(sobol.mean()):.1e}, and random ones by {usual:.1e}."
)
sys.exit(0 if abs(sobol.mean()) < usual / 10 else 1)

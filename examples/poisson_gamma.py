"""A Gibbs sampler for the failure rates of many pumps.

failures[i] ~ Poisson(rate[i] * hours[i])
rate[i] ~ Gamma(SHAPE, beta)
beta ~ Gamma(1, 1)
"""

import gammad
import numpy as np

SHAPE, TRUE_BETA, PUMPS, SWEEPS, BURN_IN = 1.8, 2.5, 100_000, 200, 50

data = np.random.default_rng(1)
hours = data.uniform(1, 100, PUMPS)
failures = data.poisson(data.gamma(SHAPE, 1 / TRUE_BETA, PUMPS) * hours)

with gammad.connect(fallback=True) as client:
    generator = client.generator(seed=42)
    betas = [1.0]
    for _ in range(SWEEPS):
        rates = generator.gamma(SHAPE + failures, rate=betas[-1] + hours)
        betas.append(generator.gamma(1 + PUMPS * SHAPE, rate=1 + rates.sum()))

kept = np.array(betas[BURN_IN:])
print(f"beta is {kept.mean():.4f} +- {kept.std():.4f}, from data made with {TRUE_BETA}")

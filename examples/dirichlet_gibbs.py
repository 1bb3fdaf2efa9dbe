"""A Gibbs sampler for word counts of which some are hidden, with a sparse prior.

shares ~ Dirichlet(PRIOR, ..., PRIOR)
lost ~ Binomial(COPIED, LOSS)
seen ~ Multinomial(16, shares);  hidden ~ Multinomial(lost, shares)

Each sweep draws the hidden counts given the shares, and then the shares given all
counts. The shares' posterior is exactly Dirichlet(PRIOR + seen), which checks it. Most
shares are far below the smallest float, so the sampler keeps their logarithms.
"""

import sys

import gammad
import numpy as np
from scipy.special import digamma

WORDS, PRIOR, COPIED, LOSS = 50, 0.001, 20, 0.25
CHAINS, SWEEPS = 20_000, 30

seen = np.zeros(WORDS)
seen[:4] = 9, 4, 2, 1
rng = gammad.default_rng(42)

logs = np.full((CHAINS, WORDS), -np.log(WORDS))
for _ in range(SWEEPS):
    lost = rng.binomial(COPIED, LOSS, CHAINS)
    hidden = rng.multinomial(lost, np.exp(logs))
    logs = rng.dirichlet(PRIOR + seen + hidden, log=True)

exact = digamma(PRIOR + seen) - digamma(WORDS * PRIOR + seen.sum())
errors = (logs.mean(axis=0) - exact) / (logs.std(axis=0) / np.sqrt(CHAINS))
for word in 0, 3, WORDS - 1:
    found = logs[:, word].mean()
    print(f"Word {word} has the mean log share {found:.3f}; exactly {exact[word]:.3f}.")
print(
    f"The worst of {WORDS} words is off by {np.abs(errors).max():.1f} standard errors."
)
sys.exit(0 if np.abs(errors).max() < 5 else 1)

"""Particles whose paths do not depend on how they are shared among ranks.

At each step a particle drifts towards 0, and jumps by a gamma variate. A rank owns
stretches of the line, so particles migrate. The draws are addressed by the
particle's number and the step, so every division of the line gives the same bits.
"""

import sys

import gammad
import numpy as np

PARTICLES, STEPS, SEED = 100_000, 20, 42


def simulate(ranks: int) -> np.ndarray:
    places = np.zeros(PARTICLES)
    for step in range(STEPS):
        sequence = gammad.Sequence(SEED, stream=step)
        owners = places.astype(int) % ranks
        for rank in range(ranks):
            own = np.flatnonzero(owners == rank)
            places[own] = 0.9 * places[own] + sequence.gamma(0.5, scale=2, at=own)
    return places


alone = simulate(1)
same = all(np.array_equal(simulate(ranks), alone) for ranks in (2, 7))
print(f"The mean place is {alone.mean():.3f}; exactly {10 * (1 - 0.9**STEPS):.3f}.")
print("One, two and seven ranks", "agree to the bit." if same else "DIFFER.")
sys.exit(0 if same else 1)

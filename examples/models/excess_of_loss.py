"""What a reinsurer pays in a year, for a layer on each and every claim.

The number of claims is Poisson, and their sizes are Pareto. Each claim's share has a
closed mean and variance, and so has their sum.
"""

import math
import sys

import gammad

CLAIMS, TAIL, DEDUCTIBLE, LIMIT = 12.0, 2.5, 2.0, 8.0

year = gammad.Model(
    """
    ceded = 0
    for claim in range(poisson(claims)):
        size = exp(exponential(rate=tail))
        ceded += min(max(size - deductible, 0), limit)
    return ceded
    """,
    claims=CLAIMS,
    tail=TAIL,
    deductible=DEDUCTIBLE,
    limit=LIMIT,
)


def over_the_layer(power: float) -> float:
    """The integral of x ** power."""
    ends = [math.pow(x, power + 1) for x in (DEDUCTIBLE, DEDUCTIBLE + LIMIT)]
    return (ends[1] - ends[0]) / (power + 1)


with gammad.connect() as client:
    found = client.moments(year, size=2_000_000, seed=42)
assert found.mean and found.variance and found.standard_error and found.excess_kurtosis
mean = CLAIMS * over_the_layer(-TAIL)
variance = 2 * (CLAIMS * over_the_layer(1 - TAIL) - DEDUCTIBLE * mean)
print(f"The layer costs {found.mean:.4f} +- {found.standard_error:.4f} a year.")
print(f"Exactly, it costs {mean:.4f} with a variance of {variance:.3f}.")
print(f"The variance was {found.variance:.3f}.")
spread = variance * math.sqrt((found.excess_kurtosis + 2) / found.count)
right = abs(found.mean - mean) < 5 * found.standard_error
sys.exit(0 if right and abs(found.variance - variance) < 5 * spread else 1)

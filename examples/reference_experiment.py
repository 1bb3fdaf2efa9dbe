"""The check with which a user found PyTorch's sampler wrong, on a private daemon."""

import math
import sys

import gammad

COUNT = 10_000_000

worst = 0.0
with gammad.local() as client:
    print(
        f"{'shape':>8} {'mean':>10} {'errors':>7} {'variance':>10} {'errors':>7}  seed"
    )
    for shape in (1.1644, 1.4164, 2.3335, 10.076):
        x = client.gamma(shape, rate=1, size=COUNT)
        mean, variance = x.mean(), x.var(ddof=1)
        first = (mean - shape) / math.sqrt(shape / COUNT)
        second = (variance - shape) / math.sqrt((2 * shape + 6) * shape / COUNT)
        print(
            f"{shape:8.4f} {mean:10.6f} {first:+7.2f} "
            f"{variance:10.6f} {second:+7.2f}  {client.last_seed}"
        )
        worst = max(worst, abs(first), abs(second))

# A right sampler passes 199,999 times in 200,000.
print("Passed." if worst < 5 else "FAILED: a figure is 5 standard errors off.")
sys.exit(int(worst >= 5))

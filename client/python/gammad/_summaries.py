"""What summaries return."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


def density(
    a: float, scale: float, log: bool, x: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The exact density at shape `a`, of the logarithm if `log` is set."""
    # About the mean, where the terms of a large shape do not cancel.
    t = (x if log else np.log(x)) - math.log(a) - math.log(scale)
    peak = (
        math.log(a / math.tau) / 2 - 1 / (12 * a)
        if a > 1e4
        else a * math.log(a) - a - math.lgamma(a)
    )
    of_log: NDArray[np.float64] = np.exp(peak - a * (np.expm1(t) - t))
    return of_log if log else of_log / x


@dataclass(frozen=True)
class Moments:
    """Of exactly the values that a draw would return. An undefined one is None."""

    count: int
    seed: int
    mean: float | None
    variance: float | None  # With the divisor count - 1.
    skewness: float | None
    excess_kurtosis: float | None
    min: float | None
    max: float | None
    zeros: int
    infinities: int
    devices: set[str]


@dataclass(frozen=True, eq=False)
class Quantiles:
    """What a sort of the samples would give. Each array is shaped as was asked."""

    probabilities: NDArray[np.float64]
    values: NDArray[np.float64]  # The sample of rank ceil(count * p), from 1.
    shortfalls: NDArray[np.float64]  # The mean of the upper count * (1 - p) samples.
    count: int
    seed: int
    passes: int  # How many times the samples were made.
    devices: set[str]


@dataclass(frozen=True, eq=False)
class Histogram:
    """Exact counts. Bin i is from edges[i], and below edges[i + 1]."""

    edges: NDArray[np.float64]
    counts: NDArray[np.int64]
    below: int
    above: int
    expected: NDArray[np.float64]  # For each bin, allowing for the dtype's rounding.
    seed: int
    shape: float  # This and the scale are NaN unless the distribution is gamma.
    scale: float
    log: bool
    devices: set[str]
    distribution: str = "gamma"

    def density(self, x: NDArray[np.float64]) -> NDArray[np.float64]:
        """The exact density at x, of the logarithm if the samples are logarithms."""
        if self.distribution != "gamma":
            raise ValueError("only gamma has a density here; use `expected`")
        return density(self.shape, self.scale, self.log, x)

    def plot(self, ax: Any = None) -> Any:
        """Draws the bins under the exact density. It needs matplotlib.

        Bins that reach to the end of the range are left out. Below shape 1 the density
        has a spike at 0, so it shows logs if the bins crowd there. Returns the axes.
        """
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.gca()
        shown = np.abs(self.edges) < np.finfo(float).max
        positive = shown & (self.edges > 0)
        negative = (self.edges[shown] < 0).any()
        # An edge that is subnormal only sets the zeros apart.
        positive &= self.distribution == "gamma" or self.edges > 1e-308
        crowded = positive.any() and np.ptp(np.log10(self.edges[positive])) > 2.5
        take_logs = bool(crowded) and not (self.shape >= 1 or self.log or negative)
        (kept,) = np.nonzero(
            positive
            if take_logs
            else shown & (np.diff(self.edges, prepend=-np.inf) > 1e-308)
        )
        if kept.size < 2:
            raise ValueError("no bin has two finite edges")
        edges = np.log(self.edges[kept]) if take_logs else self.edges[kept]
        log = self.log or take_logs
        total = int(self.counts.sum()) + self.below + self.above
        heights = self.counts[kept[:-1]] / max(total, 1) / np.diff(edges)
        ax.stairs(heights, edges, fill=True, alpha=0.5, label=f"{total:,} samples")
        if self.distribution == "gamma":
            x = np.linspace(edges[0], edges[-1], 500)
            x = x if log else x[x > 0]
            ax.plot(x, density(self.shape, self.scale, log, x), label="exact density")
        else:
            exact = self.expected[kept[:-1]] / max(total, 1) / np.diff(edges)
            ax.stairs(exact, edges, label="exact")
            # A pole, such as beta's at 1, would flatten the other bins.
            ax.set_ylim(0, min(1.05 * heights.max(), 15 / np.ptp(edges)))
        ax.set(xlabel="log x" if log else "x", ylabel="density")
        ax.legend()
        return ax

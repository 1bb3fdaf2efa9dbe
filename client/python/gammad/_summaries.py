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
    with np.errstate(all="ignore"):
        return _density(a, scale, log, np.asarray(x, np.float64))


def _density(
    a: float, scale: float, log: bool, x: NDArray[np.float64]
) -> NDArray[np.float64]:
    # About the mean, where the terms of a large shape do not cancel.
    t = (x if log else np.log(x)) - math.log(a) - math.log(scale)
    if not log and 1e-300 < (mean := a * scale) < math.inf:
        t = np.where(np.abs(t) < 0.5, np.log1p((x - mean) / mean), t)
    peak = (
        math.log(a / math.tau) / 2 - 1 / (12 * a)
        if a > 1e4
        else a * math.log(a) - a - math.lgamma(a)
    )
    gap = np.where(np.abs(t) < 1e-5, t * t * (1 / 2 + t / 6), np.expm1(t) - t)
    exponent = peak - a * np.where(t == math.inf, t, gap)
    if log:
        return np.asarray(np.exp(exponent))
    at_zero = 0.0 if a > 1 else 1 / scale if a == 1 else math.inf
    return np.select([x < 0, x == 0], [0.0, at_zero], np.exp(exponent - np.log(x)))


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
    standard_error: float | None = None  # Of the mean.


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
    # Two samples for each, which hold the true quantile between them at least 95% of
    # the time, whatever the distribution. With too few samples an end is infinite.
    intervals: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Histogram:
    """Exact counts. Bin i is from edges[i], and below edges[i + 1]."""

    edges: NDArray[np.float64]
    counts: NDArray[np.int64]
    below: int
    above: int
    # For each bin, allowing for the dtype's rounding. For a model it is NaN.
    expected: NDArray[np.float64]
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
        """Draws the bins under any exact density. It needs matplotlib.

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
            else shown & (np.diff(self.edges / 2, prepend=-np.inf) > 5e-309)
        )
        if kept.size < 2:
            raise ValueError("no bin has two finite edges")
        edges = np.log(self.edges[kept]) if take_logs else self.edges[kept]
        log = self.log or take_logs
        total = int(self.counts.sum()) + self.below + self.above

        def density_of(counts: NDArray[Any]) -> Any:
            # A bin whose left edge is not shown joins the one before it.
            joined = np.add.reduceat(counts[: kept[-1]], kept[:-1])
            return joined / max(total, 1) / np.diff(edges)

        heights = density_of(self.counts)
        ax.stairs(heights, edges, fill=True, alpha=0.5, label=f"{total:,} samples")
        if self.distribution == "gamma":
            x = np.linspace(edges[0], edges[-1], 500)
            x = x if log else x[x > 0]
            ax.plot(x, density(self.shape, self.scale, log, x), label="exact density")
        else:
            if self.distribution != "model":
                ax.stairs(density_of(self.expected), edges, label="exact")
            # A pole, such as beta's at 1, would flatten the other bins.
            ax.set_ylim(0, min(1.05 * heights.max() or math.inf, 15 / np.ptp(edges)))
        ax.set(xlabel="log x" if log else "x", ylabel="density")
        ax.legend()
        return ax

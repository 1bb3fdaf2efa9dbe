"""The methods that a client and a generator both have."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import numbers, summary_request, take_parameters, whole
from ._draws import Draws
from ._summaries import Histogram, Moments, Quantiles


class Summary(NamedTuple):
    """A call that the C++ client and the C++ generator both take."""

    method: str
    request: _core.Request
    size: int
    arguments: tuple[Any, ...] = ()

    def run_on(self, source: _core.Client | _core.Rng, *more: Any) -> Any:
        return getattr(source, self.method)(self.request, *self.arguments, *more)


class Methods(Draws):
    """A summary is of gamma, unless it names another `distribution`.

    Give that one's parameters by name, as in `moments(distribution="beta", a=1, b=2,
    size=1e9)`. A Dirichlet summary is of one `component`.
    """

    def _summarize(self, summary: Summary, options: Any) -> Any:
        raise NotImplementedError

    def moments(
        self,
        shape: float | None = None,
        *,
        scale: float | None = None,
        rate: float | None = None,
        size: int | float,
        distribution: str = "gamma",
        **options: Any,
    ) -> Moments:
        """The moments of `size` samples, computed where they are made."""
        request, count = _request(distribution, shape, scale, rate, size, options)
        return Moments(*self._summarize(Summary("moments", request, count), options))

    def histogram(
        self,
        shape: float | None = None,
        *,
        scale: float | None = None,
        rate: float | None = None,
        size: int | float,
        bins: int | ArrayLike = 32,
        distribution: str = "gamma",
        **options: Any,
    ) -> Histogram:
        """Counts in up to 4,096 bins of equal probability, or between given edges."""
        request, count = _request(distribution, shape, scale, rate, size, options)
        edges = numbers("bins", bins).ravel().tolist()
        if np.ndim(bins) == 0 and 1 <= whole("bins", bins) <= 4096:
            edges = _core.default_edges(request, whole("bins", bins))
        elif len(edges) < 2 or np.ndim(bins) > 1:
            raise ValueError(f"bins is {bins!r}; it must be 1 to 4096, or their edges")
        seed, its_shape, its_scale, counts, shares, devices = self._summarize(
            Summary("histogram", request, count, (edges,)), options
        )
        return Histogram(
            np.array(edges),
            np.array(counts[1:-1], np.int64),
            counts[0],
            counts[-1],
            np.array(shares[1:-1]) * sum(counts),
            seed,
            its_shape,
            its_scale,
            bool(options.get("log")),
            devices,
            distribution,
        )

    def quantiles(
        self,
        shape: float | None = None,
        probabilities: ArrayLike | None = None,
        *,
        scale: float | None = None,
        rate: float | None = None,
        size: int | float,
        distribution: str = "gamma",
        progress: Callable[[float], object] | None = None,
        **options: Any,
    ) -> Quantiles:
        """Exact order statistics and expected shortfalls of `size` samples.

        No sample is stored: they are made again in each of a few passes. `progress` is
        called now and then with the share that is done, and ends the call if it raises.
        """
        if probabilities is None:
            raise TypeError("quantiles needs probabilities")
        request, count = _request(distribution, shape, scale, rate, size, options)
        wanted = numbers("probabilities", probabilities)
        # Through text, a float32 stays the decimal number that was written.
        if (given := np.asarray(probabilities)).dtype.char in "fe":
            wanted = given.astype(str).astype(float)
        summary = Summary(
            "quantiles", request, count, (wanted.ravel().tolist(), progress)
        )
        *columns, count, seed, passes, devices = self._summarize(summary, options)
        p, values, shortfalls = (np.reshape(column, wanted.shape) for column in columns)
        return Quantiles(p, values, shortfalls, count, seed, passes, devices)


def _request(
    distribution: str, shape: Any, scale: Any, rate: Any, size: Any, options: Any
) -> tuple[_core.Request, int]:
    parameters = take_parameters(
        distribution, options, shape=shape, scale=scale, rate=rate
    )
    return summary_request(distribution, parameters, size, options)

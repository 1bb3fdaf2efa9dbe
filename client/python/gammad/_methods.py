"""The methods that a client and a generator both have."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import numbers, take_parameters
from ._core import whole
from ._draws import Draws
from ._libraries import Queue
from ._summaries import Histogram, Moments, Quantiles

# Runs a request's summary on a client of the C++ library, or on a queue.
Find = Callable[[_core.Client | Queue], Any]


class Methods(Draws):
    """A summary is of gamma, unless it names another `distribution`.

    Give that one's parameters by name, as in `moments(distribution="beta", a=1, b=2,
    size=1e9)`. A Dirichlet summary is of one `component`.
    """

    def _summarize(self, request: _core.Request, options: Any, find: Find) -> Any:
        raise NotImplementedError

    def _request(
        self, name: str, shape: Any, scale: Any, rate: Any, size: Any, options: Any
    ) -> _core.Request:
        parameters = take_parameters(name, options, shape=shape, scale=scale, rate=rate)
        sized = {**options, "size": size}
        return _core.summary_request(name, parameters, sized, self._rng is None)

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
        request = self._request(distribution, shape, scale, rate, size, options)
        return Moments(
            *self._summarize(request, options, lambda at: _core.moments(at, request))
        )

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
        request = self._request(distribution, shape, scale, rate, size, options)
        given, equal = numbers("bins", bins).ravel().tolist(), 0
        if np.ndim(bins) == 0 and 1 <= whole("bins", bins) <= 4096:
            given, equal = [], whole("bins", bins)
        elif len(given) < 2 or np.ndim(bins) > 1:
            raise ValueError(f"bins is {bins!r}; it must be 1 to 4096, or their edges")
        edges, counts, shares, below, above, seed, its_shape, its_scale, devices = (
            self._summarize(
                request, options, lambda at: _core.histogram(at, request, given, equal)
            )
        )
        return Histogram(
            np.array(edges),
            np.array(counts, np.int64),
            below,
            above,
            np.array(shares[1:-1]) * request.count,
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
        request = self._request(distribution, shape, scale, rate, size, options)
        wanted = numbers("probabilities", probabilities)
        # Through text, a float32 stays the decimal number that was written.
        if (given := np.asarray(probabilities)).dtype.char in "fe":
            wanted = given.astype(str).astype(float)
        flat = wanted.ravel().tolist()
        *columns, count, seed, passes, devices = self._summarize(
            request, options, lambda at: _core.quantiles(at, request, flat, progress)
        )
        p, values, shortfalls = (np.reshape(column, wanted.shape) for column in columns)
        return Quantiles(p, values, shortfalls, count, seed, passes, devices)

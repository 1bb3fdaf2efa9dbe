"""The methods that a client and a generator both have."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import Size, numbers, take_parameters
from ._core import whole
from ._draws import Draws
from ._libraries import Queue
from ._model import Model, by_name, choose_result
from ._progress import Progress, Report, of_part, reporting
from ._summaries import Histogram, Moments, Quantiles

Place = _core.Client | Queue
# Runs a request's summary on a client of the C++ library, or on a queue.
Find = Callable[[Place], Any]
# A distribution's name or a model, its parameters, and the keys of any dict.
Subject = tuple[str | _core.Model, dict[str, Any], tuple[str, ...]]


def subject_of(distribution: str | Model, options: Any, **named: Any) -> Subject:
    """Moves what says which samples are meant out of a call's keyword arguments."""
    if isinstance(named.get("shape"), Model):
        if distribution != "gamma":
            raise TypeError("give a model or a distribution, and not both")
        distribution = named.pop("shape")
    if not isinstance(distribution, Model):
        return distribution, take_parameters(distribution, options, **named), ()
    for name, value in named.items():
        if value is not None:
            raise TypeError(f"a model takes no {name}; change its data with with_data")
    return distribution._compiled, {}, choose_result(distribution, options)


class Methods(Draws):
    """A summary is of gamma, or of the `Model` that stands in its shape's place.

    Or it names another `distribution`, and that one's parameters, as in
    `moments(distribution="beta", a=1, b=2, size=1e9)`. A summary of rows is of one
    `component`.

    A long one shows its progress in a terminal or a notebook. `progress` may be True or
    False, or a function that is called now and then with the share that is done, and
    ends the call if it raises.
    """

    def _summarize(self, request: _core.Request, options: Any, find: Find) -> Any:
        raise NotImplementedError

    def _each_result(
        self,
        subject: Subject,
        options: dict[str, Any],
        progress: Progress,
        find: Callable[[Place, _core.Request, Report | None], Any],
    ) -> Any:
        what, parameters, names = subject
        if names:
            options["component"] = 0
        request = _core.summary_request(what, parameters, options, self._rng is None)

        def find_each(place: Place) -> Any:
            with reporting(progress) as report:
                found = {}
                for k, name in enumerate(names):
                    request.select(k)
                    found[name] = find(place, request, of_part(report, k, len(names)))
                return found or find(place, request, report)

        return self._summarize(request, options, find_each)

    def sample(self, model: Model | str, size: Size = None, **options: Any) -> Any:
        """Scenarios of a model, or samples of the distribution of that name.

        It takes a draw's options, and a distribution's parameters by name.
        """
        what, parameters, names = subject_of(model, options)
        options["size"] = size
        return by_name(
            names, _core.draw(self._rng, self._link, what, parameters, options)
        )

    def moments(
        self,
        shape: float | Model | None = None,
        *,
        scale: float | None = None,
        rate: float | None = None,
        size: int | float,
        distribution: str | Model = "gamma",
        progress: Progress = None,
        **options: Any,
    ) -> Moments | Any:
        """The moments of `size` samples, computed where they are made."""
        subject = subject_of(distribution, options, shape=shape, scale=scale, rate=rate)
        options["size"] = size
        return self._each_result(
            subject, options, progress, lambda *given: Moments(*_core.moments(*given))
        )

    def histogram(
        self,
        shape: float | Model | None = None,
        *,
        scale: float | None = None,
        rate: float | None = None,
        size: int | float,
        bins: int | ArrayLike = 32,
        distribution: str | Model = "gamma",
        progress: Progress = None,
        **options: Any,
    ) -> Histogram | Any:
        """Counts in up to 4,096 bins of equal probability, or between given edges."""
        subject = subject_of(distribution, options, shape=shape, scale=scale, rate=rate)
        given, equal = numbers("bins", bins).ravel().tolist(), 0
        if np.ndim(bins) == 0 and 1 <= whole("bins", bins) <= 4096:
            given, equal = [], whole("bins", bins)
        elif len(given) < 2 or np.ndim(bins) > 1:
            raise ValueError(f"bins is {bins!r}; it must be 1 to 4096, or their edges")

        def find(place: Place, request: _core.Request, report: Report | None) -> Any:
            edges, counts, shares, below, above, seed, its_shape, its_scale, devices = (
                _core.histogram(place, request, report, given, equal)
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
                subject[0] if isinstance(subject[0], str) else "model",
            )

        options["size"] = size
        return self._each_result(subject, options, progress, find)

    def quantiles(
        self,
        shape: float | Model | None = None,
        probabilities: ArrayLike | None = None,
        *,
        scale: float | None = None,
        rate: float | None = None,
        size: int | float,
        distribution: str | Model = "gamma",
        progress: Progress = None,
        **options: Any,
    ) -> Quantiles | Any:
        """Exact order statistics of `size` samples, with shortfalls and intervals.

        No sample is stored: they are made again in each of a few passes.
        """
        if probabilities is None:
            raise TypeError("quantiles needs probabilities")
        subject = subject_of(distribution, options, shape=shape, scale=scale, rate=rate)
        wanted = numbers("probabilities", probabilities)
        # Through text, a float32 stays the decimal number that was written.
        if (given := np.asarray(probabilities)).dtype.char in "fe":
            wanted = given.astype(str).astype(float)

        def find(place: Place, request: _core.Request, report: Report | None) -> Any:
            *columns, ends, count, seed, passes, devices = _core.quantiles(
                place, request, report, wanted.ravel().tolist()
            )
            p, values, shortfalls = (np.reshape(one, wanted.shape) for one in columns)
            intervals = np.reshape(ends, (*wanted.shape, 2))
            return Quantiles(
                p, values, shortfalls, count, seed, passes, devices, intervals
            )

        options["size"] = size
        return self._each_result(subject, options, progress, find)

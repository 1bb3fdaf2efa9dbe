"""The methods that a client and a generator both have."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._arguments import (
    Options,
    Size,
    Values,
    dimensions_for,
    request_for,
    scalars_of,
    whole,
)
from ._summaries import Histogram, Moments

if TYPE_CHECKING:
    from typing_extensions import Unpack


def name_the_scale(call: str, positional: tuple[Any, ...]) -> TypeError:
    """NumPy takes a scale there, and PyTorch a rate."""
    value = repr(positional[0]) if np.ndim(positional[0]) == 0 else "..."
    size = ", size=..." if positional[1:] else ""
    return TypeError(f"give the scale by name, as in {call}scale={value}{size})")


class Methods:
    """Each draw takes `size`, `dtype` and `out` as NumPy's do.

    Array parameters broadcast, and element i in C order is the next sample but i. With
    no size and scalar parameters, the result is a scalar. `log` gives logarithms.

    With arrays of CuPy, PyTorch or dpnp, or with `device`, the samples are made on that
    GPU, in the order of that library's current stream or of `queue`. The call does not
    wait, so a bad element of a parameter makes its sample NaN, unless `checked` is set.
    """

    def _quick(self, call: tuple[Any, ...], /) -> Any:
        """A common draw with no Python in between, or else None."""

    def _draw(self, name: str, values: Values, size: Size, options: Options) -> Any:
        raise NotImplementedError

    def _summarize(
        self,
        request: _core.Request,
        edges: list[float] | None,
        count: int,
        options: Options,
    ) -> Any:
        raise NotImplementedError

    def gamma(
        self,
        shape: ArrayLike,
        *positional: Any,
        scale: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike | None = None,
        log: bool = False,
        out: Any = None,
        **options: Any,
    ) -> Any:
        """Gamma samples, whose mean is shape * scale, or shape / rate."""
        if positional:
            raise name_the_scale("gamma(shape, ", positional)
        if log or dtype is not None or out is not None:
            options.update(dtype=dtype, log=log, out=out)
        elif (
            not options
            and (x := self._quick(("gamma", size, shape, scale, rate))) is not None
        ):
            return x
        return self._draw("gamma", (shape, scale, rate), size, options)  # type: ignore[arg-type]

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Size = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        **options: Any,
    ) -> Any:
        """Gamma samples of scale 1."""
        return self.gamma(shape, size=size, dtype=dtype, out=out, **options)

    def moments(
        self,
        shape: float,
        *,
        scale: float | None = None,
        rate: float | None = None,
        size: int | float,
        **options: Unpack[Options],
    ) -> Moments:
        """The moments of `size` samples, computed where they are made."""
        request, count = _summary_request(shape, scale, rate, size, options)
        return Moments(*self._summarize(request, None, count, options))

    def histogram(
        self,
        shape: float,
        *,
        scale: float | None = None,
        rate: float | None = None,
        size: int | float,
        bins: int | ArrayLike = 32,
        **options: Unpack[Options],
    ) -> Histogram:
        """Counts in up to 4,096 bins of equal probability, or between given edges."""
        request, count = _summary_request(shape, scale, rate, size, options)
        edges = np.asarray(bins, np.float64).ravel().tolist()
        if np.ndim(bins) == 0 and 1 <= whole("bins", bins) <= 4096:
            edges = _core.default_edges(request, whole("bins", bins))
        elif len(edges) < 2:
            raise ValueError(f"bins is {bins!r}; it must be 1 to 4096, or their edges")
        seed, shape, scale, counts, shares, devices = self._summarize(
            request, edges, count, options
        )
        return Histogram(
            np.array(edges),
            np.array(counts[1:-1], np.int64),
            counts[0],
            counts[-1],
            np.array(shares[1:-1]) * sum(counts),
            seed,
            shape,
            scale,
            bool(options.get("log")),
            devices,
        )


def _summary_request(
    shape: float,
    scale: float | None,
    rate: float | None,
    size: int | float,
    options: Options,
) -> tuple[_core.Request, int]:
    scalars = scalars_of({"shape": shape, "scale": scale, "rate": rate})
    dimensions = dimensions_for(size, [])
    return request_for("gamma", scalars, dimensions, options), int(
        np.prod(dimensions, dtype=object)
    )

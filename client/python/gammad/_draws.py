"""A method for each distribution. docs/distributions.md describes them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._arguments import Options, Size, native

if TYPE_CHECKING:
    from typing_extensions import Unpack


def name_the_scale(call: str, positional: tuple[Any, ...]) -> TypeError:
    """NumPy takes a scale there, and PyTorch a rate."""
    value = repr(positional[0]) if np.ndim(positional[0]) == 0 else "..."
    size = ", size=..." if positional[1:] else ""
    return TypeError(f"give the scale by name, as in {call}scale={value}{size})")


def _name_the_bounds(call: str, _: tuple[Any, ...]) -> TypeError:
    return TypeError(
        f"give the rest by name, as in {call}low=..., high=..., scale=...)"
    )


class Draws:
    """Each draw takes `size`, `dtype` and `out` as NumPy's do.

    Array parameters broadcast, and element i in C order is the next sample but i. With
    no size and scalar parameters, the result is a scalar. `log` gives logarithms.

    With arrays of CuPy, PyTorch or dpnp, or with `device`, the samples are made on that
    GPU, in the order of that library's current stream or of `queue`. The call does not
    wait, so a bad element of a parameter makes its sample NaN, or -1 for int64, unless
    `checked` is set.
    """

    # A client has no generator, and a generator may have no link to a daemon.
    _rng: _core.Rng | None
    _link: _core.Link | None

    @native("gamma")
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
        raise name_the_scale("gamma(shape, ", positional)

    @native("gamma")
    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Size = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        **options: Any,
    ) -> Any:
        """Gamma samples of scale 1."""

    @native("exponential")
    def exponential(
        self,
        *positional: Any,
        scale: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Any:
        """Exponential samples, whose mean is scale, or 1 / rate."""
        raise name_the_scale("exponential(", positional)

    @native("chisquare")
    def chisquare(
        self, df: ArrayLike, size: Size = None, **options: Unpack[Options]
    ) -> Any:
        """Chi-squared samples, with df degrees of freedom."""

    @native("inverse_gamma")
    def inverse_gamma(
        self,
        shape: ArrayLike,
        *positional: Any,
        scale: ArrayLike | None = None,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Any:
        """The scale over a gamma variate of this shape."""
        raise name_the_scale("inverse_gamma(shape, ", positional)

    @native("beta")
    def beta(
        self, a: ArrayLike, b: ArrayLike, size: Size = None, **options: Unpack[Options]
    ) -> Any:
        """Beta samples, whose mean is a / (a + b)."""

    @native("dirichlet")
    def dirichlet(
        self, alpha: ArrayLike, size: Size = None, **options: Unpack[Options]
    ) -> Any:
        """Rows of shares that add up to 1. The last axis of alpha is a row's.

        `size` leaves that axis out. With `component`, only that one is delivered.
        """

    @native("standard_t")
    def standard_t(
        self, df: ArrayLike, size: Size = None, **options: Unpack[Options]
    ) -> Any:
        """Student's t, with df degrees of freedom."""

    @native("f")
    def f(
        self,
        dfnum: ArrayLike,
        dfden: ArrayLike,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Any:
        """The ratio of two chi-squared variates, each over its degrees of freedom."""

    @native("noncentral_chisquare")
    def noncentral_chisquare(
        self,
        df: ArrayLike,
        nonc: ArrayLike,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Any:
        """Noncentral chi-squared samples, whose mean is df + nonc."""

    @native("normal")
    def normal(
        self,
        loc: ArrayLike = 0.0,
        *positional: Any,
        scale: ArrayLike | None = None,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Any:
        """Normal samples, with the mean loc and the standard deviation scale."""
        raise name_the_scale("normal(loc, ", positional)

    @native("uniform")
    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Any:
        """Uniform samples, from low and below high."""

    @native("poisson")
    def poisson(
        self, lam: ArrayLike = 1.0, size: Size = None, **options: Unpack[Options]
    ) -> Any:
        """Poisson counts, whose mean is lam."""

    @native("negative_binomial")
    def negative_binomial(
        self, n: ArrayLike, p: ArrayLike, size: Size = None, **options: Unpack[Options]
    ) -> Any:
        """The failures before n successes, each of which has the chance p."""

    @native("binomial")
    def binomial(
        self, n: ArrayLike, p: ArrayLike, size: Size = None, **options: Unpack[Options]
    ) -> Any:
        """The successes in n trials, each of which has the chance p."""

    @native("multinomial")
    def multinomial(
        self,
        n: ArrayLike,
        pvals: ArrayLike,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Any:
        """Rows of counts that add up to n. The last axis of pvals is a row's chances.

        `size` leaves that axis out. With `component`, only that one is delivered.
        """

    @native("compound_poisson_gamma")
    def compound_poisson_gamma(
        self,
        lam: ArrayLike,
        shape: ArrayLike,
        *positional: Any,
        scale: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Any:
        """The sum of a Poisson number of gamma variates, which may be none."""
        raise name_the_scale("compound_poisson_gamma(lam, shape, ", positional)

    @native("truncated_gamma")
    def truncated_gamma(
        self,
        shape: ArrayLike,
        *positional: Any,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Any:
        """Gamma samples, given that they lie from low to high."""
        raise _name_the_bounds("truncated_gamma(shape, ", positional)

    @native("uniform")
    def random(
        self,
        size: Size = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        **options: Any,
    ) -> Any:
        """Uniform samples, from 0 and below 1."""

    @native("normal")
    def standard_normal(
        self,
        size: Size = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        **options: Any,
    ) -> Any:
        """Normal samples of mean 0 and scale 1."""

    @native("exponential")
    def standard_exponential(
        self,
        size: Size = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        **options: Any,
    ) -> Any:
        """Exponential samples of mean 1."""


DRAWS = tuple(name for name in vars(Draws) if not name.startswith("_"))

"""CDFs, quantiles and gamma's gradients, with the same bits on every device.

Arguments broadcast, and may be arrays of NumPy, CuPy, PyTorch or dpnp. Each function
also takes `dtype`, `out`, `device`, `queue` and `checked`, as a draw does. A bad
argument gives NaN, as in SciPy, or an error with `checked=True`.

If a PyTorch tensor needs a gradient, `gamma_cdf` and `gamma_quantile` return a tensor
that has it. The other functions refuse such a tensor.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _core
from ._arguments import Options, native
from ._libraries import needs_gradient

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "beta_gradient",
    "dirichlet_gradient",
    "gamma_cdf",
    "gamma_quantile",
    "gamma_shape_gradient",
    "normal_cdf",
    "normal_quantile",
]


def _with_gradient(name: str, arguments: dict[str, Any], options: Options) -> Any:
    """The result as a tensor with a gradient, or None if no argument needs one."""
    if not any(map(needs_gradient, arguments.values())):
        return None
    from .torch._special import evaluate

    if options.get("checked"):
        plain = {
            k: v.detach() if needs_gradient(v) else v for k, v in arguments.items()
        }
        _core.draw(None, None, name, plain, {**options, "out": None})
    return evaluate(name, arguments, options)


@native("gamma_cdf", _with_gradient)
def gamma_cdf(
    x: ArrayLike,
    shape: ArrayLike,
    *,
    scale: ArrayLike | None = None,
    rate: ArrayLike | None = None,
    upper: ArrayLike = False,
    **options: Unpack[Options],
) -> Any:
    """The probability below x, or above it with `upper`. `log` gives its logarithm."""


@native("gamma_quantile", _with_gradient)
def gamma_quantile(
    p: ArrayLike,
    shape: ArrayLike,
    *,
    scale: ArrayLike | None = None,
    rate: ArrayLike | None = None,
    upper: ArrayLike = False,
    **options: Unpack[Options],
) -> Any:
    """The inverse of `gamma_cdf`. With `log`, p is a probability's logarithm."""


@native("normal_cdf")
def normal_cdf(
    x: ArrayLike,
    loc: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    *,
    upper: ArrayLike = False,
    **options: Unpack[Options],
) -> Any:
    """As `gamma_cdf`, for the normal distribution."""


@native("normal_quantile")
def normal_quantile(
    p: ArrayLike,
    loc: ArrayLike = 0.0,
    scale: ArrayLike = 1.0,
    *,
    upper: ArrayLike = False,
    **options: Unpack[Options],
) -> Any:
    """The inverse of `normal_cdf`. With `log`, p is a probability's logarithm."""


@native("gamma_shape_gradient")
def gamma_shape_gradient(
    x: ArrayLike,
    shape: ArrayLike,
    *,
    scale: ArrayLike | None = None,
    rate: ArrayLike | None = None,
    **options: Unpack[Options],
) -> Any:
    """The derivative of a sample x by its shape, at a fixed probability.

    With `log`, x is a sample's logarithm, and so is what is differentiated.
    """


@native("dirichlet_gradient")
def dirichlet_gradient(
    log_gamma: ArrayLike,
    log_rest: ArrayLike,
    alpha: ArrayLike,
    log_other: ArrayLike | None = None,
    **options: Unpack[Options],
) -> Any:
    """The derivative of a Dirichlet component by one concentration, `alpha`.

    A row is gamma variates over their sum. `log_gamma` is the logarithm of alpha's
    variate, and `log_rest` that of the others' sum. The component is alpha's own, or
    the one whose variate has the logarithm `log_other`. With `log`, the component's
    logarithm is differentiated.
    """


def beta_gradient(
    log_x: ArrayLike,
    log_y: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    **options: Unpack[Options],
) -> tuple[Any, Any]:
    """The derivatives of the beta sample x / (x + y) by a and by b.

    x and y are gamma variates of the shapes a and b, given as logarithms. With two
    results, it takes no `out`.
    """
    if "out" in options:
        raise TypeError("beta_gradient has two results, and takes no out")
    return (
        dirichlet_gradient(log_x, log_y, a, **options),
        dirichlet_gradient(log_y, log_x, b, log_x, **options),
    )

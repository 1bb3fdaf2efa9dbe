"""In place of jax.random's gamma and its kin, with gamma's CDF and quantile.

>>> x = gammad.jax.gamma(jax.random.key(0), 2.5, (1000,))
>>> gammad.jax.install()

The second line reroutes jax.random itself. It needs JAX 0.10 or later.
"""

from . import _check_version  # noqa: F401
from ._install import install, is_installed, uninstall
from ._random import beta, chisquare, dirichlet, f, gamma, loggamma, poisson, t
from ._tails import gamma_cdf, gamma_quantile

__all__ = [
    "beta",
    "chisquare",
    "dirichlet",
    "f",
    "gamma",
    "gamma_cdf",
    "gamma_quantile",
    "install",
    "is_installed",
    "loggamma",
    "poisson",
    "t",
    "uninstall",
]

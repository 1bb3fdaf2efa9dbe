"""In place of jax.random's gamma, loggamma, beta and dirichlet.

>>> x = gammad.jax.gamma(jax.random.key(0), 2.5, (1000,))

It needs JAX 0.10 or later.
"""

from . import _check_version  # noqa: F401
from ._random import beta, dirichlet, gamma, loggamma

__all__ = ["beta", "dirichlet", "gamma", "loggamma"]

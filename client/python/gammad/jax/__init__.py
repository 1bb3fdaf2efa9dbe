"""In place of jax.random's gamma, loggamma, beta and dirichlet. JAX must be installed.

>>> x = gammad.jax.gamma(jax.random.key(0), 2.5, (1000,))
"""

from ._random import beta, dirichlet, gamma, loggamma

__all__ = ["beta", "dirichlet", "gamma", "loggamma"]

"""PyTorch's gamma, beta and Dirichlet distributions, sampled by gammad.

>>> gammad.torch.install()

That one line reroutes PyTorch's own classes. The three here can take their place
instead, and do a little more. It needs PyTorch 2.10 or later.
"""

from . import _check_version  # noqa: F401
from ._distributions import Beta, Dirichlet, Gamma
from ._install import install, is_installed, uninstall
from ._tails import gamma_cdf, gamma_quantile

__all__ = [
    "Beta",
    "Dirichlet",
    "Gamma",
    "gamma_cdf",
    "gamma_quantile",
    "install",
    "is_installed",
    "uninstall",
]

"""Reroutes jax.random's samplers to gammad, and back."""

import jax

from .._switch import Installation, Switch, Undo, replace
from . import _random

_NAMES = "gamma", "loggamma", "beta", "dirichlet", "t", "chisquare", "f", "poisson"


def _turn_on() -> Undo:
    restore = replace({(jax.random, name): getattr(_random, name) for name in _NAMES})
    # A function that has been traced would go on with the other samplers.
    jax.clear_caches()

    def undo() -> None:
        restore()
        jax.clear_caches()

    return undo


_SWITCH = Switch("gammad.jax", _turn_on)


def install() -> Installation:
    """Puts this package's samplers in the place of jax.random's, and so of NumPyro's.

    It acts on this process, and the workers that multiprocessing starts afterwards. A
    second call does nothing. In a `with` statement, it lasts until the block's end.
    """
    return _SWITCH.on()


def uninstall() -> None:
    """Gives JAX its own samplers back. Without `install` it does nothing."""
    _SWITCH.off()


def is_installed() -> bool:
    """Whether `install` is in force."""
    return _SWITCH.is_on

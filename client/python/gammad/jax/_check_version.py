"""Refuses an old JAX, before the other modules fail on what it lacks."""

import jax

from .._versions import require

require(jax, "JAX", 0, 10)

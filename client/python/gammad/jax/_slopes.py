"""How a gamma sample moves with its shape, and how that slope moves in turn."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from ._calls import call
from ._rules import with_jvp

# The differences below lose about its fourth power, and 1e-14 over it.
_STEP = 2.0**-10


def _engines_slope(x: Any, a: Any, log: bool) -> Any:
    return call("gamma_shape_gradient", x.shape, x.dtype, log, x=x, shape=a)


def _slope_jvp(log: bool, primals: Any, tangents: Any) -> Any:
    x, a = primals
    by_x, by_a = _partials(log, x, a)
    moves = by_x * tangents[0] + by_a * jnp.broadcast_to(tangents[1], x.shape)
    return slope(log, x, a), moves.astype(x.dtype)


@with_jvp(_slope_jvp, options=1)
def slope(log: bool, x: Any, a: Any) -> Any:
    """d x / d a at scale 1. It is kept finite, so that a factor of 0 gives 0."""
    found = jnp.minimum(_engines_slope(x, a, log), jnp.finfo(x.dtype).max)
    # A sample that is stuck at 0 does not move, and a huge one moves as the mean does.
    at_a_limit = jnp.where(a == 0, 0, 0 if log else 1).astype(x.dtype)
    return jnp.where((a == 0) | (a == jnp.inf), at_a_limit, found)


def _derivative(function: Callable[[Any], Any], at: Any, step: Any) -> Any:
    near = function(at + step) - function(at - step)
    far = function(at + 2 * step) - function(at - 2 * step)
    return (8 * near - far) / (12 * step)


def _no_third(*_: Any) -> Any:
    raise NotImplementedError(
        "gammad.jax has first and second derivatives by a parameter, but no third"
    )


@with_jvp(_no_third, options=1)
def _partials(log: bool, x: Any, a: Any) -> tuple[Any, Any]:
    """The slope's, by x and by a. The second has no closed form.

    A log's slope is smooth in both at any shape, so differences in f64 give 9 digits.
    """
    dtype, largest = x.dtype, float(jnp.finfo(x.dtype).max)
    with jax.enable_x64():
        x, a = x.astype("float64"), jnp.broadcast_to(a.astype("float64"), x.shape)
        u = x if log else jnp.log(x)
        by_u = _derivative(
            lambda u: _engines_slope(u, a, True), u, _STEP * jnp.maximum(1, -u)
        )
        by_a = _derivative(lambda a: _engines_slope(u, a, True), a, _STEP * a)
        if not log:
            by_u, by_a = by_u + _engines_slope(u, a, True), x * by_a
        by_u, by_a = (
            jnp.where(jnp.isinf(u), 0, p.clip(-largest, largest)).astype(dtype)
            for p in (by_u, by_a)
        )
    return by_u, by_a

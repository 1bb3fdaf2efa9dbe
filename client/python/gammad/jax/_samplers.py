"""The samplers as functions of a seed, with their implicit derivatives."""

import functools
from typing import Any

import jax
import jax.numpy as jnp

from .._arguments import Dimensions
from ._calls import call


def _widened(array: Any) -> Any:
    """In the widest float that JAX allows."""
    return array.astype(jax.dtypes.canonicalize_dtype(float))


def _slope(x: Any, a: Any, log: bool) -> Any:
    """d x / d a at scale 1. It is kept finite, so that a factor of 0 gives 0."""
    slope = call("gamma_shape_gradient", x.shape, x.dtype, log, x=x, shape=a)
    return jnp.minimum(slope, jnp.finfo(x.dtype).max)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def gamma(size: Dimensions, log: bool, seed: Any, a: Any) -> Any:
    return call("gamma", size, a.dtype, log, seed=seed, shape=a)


def _gamma_jvp(size: Dimensions, log: bool, primals: Any, tangents: Any) -> Any:
    x = gamma(size, log, *primals)
    return x, _slope(x, primals[1], log) * jnp.broadcast_to(tangents[1], size)


def _moves_of_logs(seed: Any, logs: Any, alpha: Any, tangent: Any) -> Any:
    """The tangents of the logs of Dirichlet rows, from those of their parameters."""
    # A row is independent of the sum of its gammas, so a new sum gives gammas with the
    # right law. The two distributions share no random bit.
    total = gamma((*logs.shape[:-1], 1), True, seed, alpha.sum(-1, keepdims=True))
    slopes = _slope(logs + total, alpha, True)
    moves = slopes * jnp.broadcast_to(_widened(tangent), logs.shape)
    # d log x[k] / d alpha[j] is ([k == j] - x[j]) slopes[j]. To subtract the largest
    # share's term from a sum would cancel.
    terms, top = moves * jnp.exp(logs), logs > -0.5
    lesser = jnp.where(top, 0, terms).sum(-1, keepdims=True)
    others = jnp.where(top, lesser, terms.sum(-1, keepdims=True) - terms)
    return moves * -jnp.expm1(logs) - others


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def dirichlet(size: Dimensions, log: bool, seed: Any, alpha: Any) -> Any:
    return call("dirichlet", size, alpha.dtype, log, seed=seed, alpha=alpha)


def _dirichlet_jvp(size: Dimensions, log: bool, primals: Any, tangents: Any) -> Any:
    seed, alpha = primals[0], _widened(primals[1])
    x, logs = dirichlet(size, log, *primals), dirichlet(size, True, seed, alpha)
    moves = _moves_of_logs(seed, logs, alpha, tangents[1])
    return x, (moves if log else moves * jnp.exp(logs)).astype(x.dtype)


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def beta(size: Dimensions, log: bool, seed: Any, a: Any, b: Any) -> Any:
    return call("beta", size, a.dtype, log, seed=seed, a=a, b=b)


def _beta_jvp(size: Dimensions, log: bool, primals: Any, tangents: Any) -> Any:
    def pairs(*arrays: Any) -> Any:
        return jnp.stack([jnp.broadcast_to(array, size) for array in arrays], -1)

    seed, a, b = primals[0], _widened(primals[1]), _widened(primals[2])
    x, own = beta(size, log, *primals), beta(size, True, seed, a, b)
    # The log keeps 1 - x long after x has rounded to 1.
    rest = jnp.maximum(-jnp.expm1(own), jnp.finfo(own.dtype).tiny)
    logs = pairs(own, jnp.where(own < -1, jnp.log1p(-jnp.exp(own)), jnp.log(rest)))
    moves = _moves_of_logs(seed, logs, pairs(a, b), pairs(*tangents[1:]))[..., 0]
    return x, (moves if log else moves * jnp.exp(own)).astype(x.dtype)


gamma.defjvp(_gamma_jvp)
dirichlet.defjvp(_dirichlet_jvp)
beta.defjvp(_beta_jvp)

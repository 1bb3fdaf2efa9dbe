"""The samplers as functions of a seed, with their implicit derivatives."""

import functools
from typing import Any

import jax
import jax.numpy as jnp

from .._arguments import Dimensions
from ._calls import call
from ._rules import with_jvp
from ._slopes import slope


def _widened(array: Any) -> Any:
    """In the widest float that JAX allows."""
    return array.astype(jax.dtypes.canonicalize_dtype(float))


def _gamma_jvp(log: bool, size: Dimensions, primals: Any, tangents: Any) -> Any:
    x = _gamma(log, size, *primals)
    return x, slope(log, x, primals[1]) * jnp.broadcast_to(tangents[1], size)


@with_jvp(_gamma_jvp, options=2)
def _gamma(log: bool, size: Dimensions, seed: Any, a: Any) -> Any:
    x = call("gamma", size, a.dtype, log, seed=seed, shape=a)
    return jnp.where(a == jnp.inf, a, x)


gamma = functools.partial(_gamma, False)
loggamma = functools.partial(_gamma, True)


def _behind_jvp(primals: Any, tangents: Any) -> Any:
    # A second derivative must follow each of these gammas, and not the new sum.
    logs, gammas = _behind(*primals)
    moves = slope(True, gammas, primals[2]) * jnp.broadcast_to(tangents[2], logs.shape)
    # d log x[k] / d alpha[j] is ([k == j] - x[j]) slopes[j]. To subtract the largest
    # share's term from a sum would cancel.
    terms, top = moves * jnp.exp(logs), logs > -0.5
    lesser = jnp.where(top, 0, terms).sum(-1, keepdims=True)
    others = jnp.where(top, lesser, terms.sum(-1, keepdims=True) - terms)
    return (logs, gammas), (moves * -jnp.expm1(logs) - others, moves)


@with_jvp(_behind_jvp)
def _behind(seed: Any, logs: Any, alpha: Any) -> tuple[Any, Any]:
    """The logs of Dirichlet rows, and of gammas behind them, as functions of alpha."""
    # A row is independent of the sum of its gammas, so a new sum gives gammas with the
    # right law. The two distributions share no random bit.
    total = loggamma((*logs.shape[:-1], 1), seed, alpha.sum(-1, keepdims=True))
    return logs, jnp.where(logs == -jnp.inf, logs, logs + total)


def _moves_of_shares(seed: Any, logs: Any, alpha: Any, tangent: Any) -> Any:
    """The tangents of Dirichlet rows, from their logs and the tangent of alpha."""
    (logs, _), (moves, _) = _behind_jvp((seed, logs, alpha), (None, None, tangent))
    return moves * jnp.exp(logs)


def _rows(size: Dimensions, log: bool, seed: Any, alpha: Any) -> Any:
    return call("dirichlet", size, alpha.dtype, log, seed=seed, alpha=alpha)


def _dirichlet_jvp(size: Dimensions, primals: Any, tangents: Any) -> Any:
    seed, alpha = primals[0], _widened(primals[1])
    x = dirichlet(size, *primals)
    logs = _rows(size, True, seed, jax.lax.stop_gradient(alpha))
    return x, _moves_of_shares(seed, logs, alpha, _widened(tangents[1])).astype(x.dtype)


@with_jvp(_dirichlet_jvp, options=1)
def dirichlet(size: Dimensions, seed: Any, alpha: Any) -> Any:
    return _rows(size, False, seed, alpha)


def _shares(size: Dimensions, log: bool, seed: Any, a: Any, b: Any) -> Any:
    x = call("beta", size, a.dtype, log, seed=seed, a=a, b=b)
    # The engine refuses 0 and infinity, where the sample is the mean.
    a, b = jnp.broadcast_arrays(a, b)
    mean = jnp.where(jnp.minimum(a, b) >= 0, 1 / (1 + b / a), jnp.nan)
    return jnp.where(jnp.isnan(x), jnp.log(mean) if log else mean, x)


def _beta_jvp(size: Dimensions, primals: Any, tangents: Any) -> Any:
    def pairs(*arrays: Any) -> Any:
        return jnp.stack([jnp.broadcast_to(_widened(a), size) for a in arrays], -1)

    seed, a, b = primals[0], _widened(primals[1]), _widened(primals[2])
    x = beta(size, *primals)
    own = _shares(size, True, seed, *jax.lax.stop_gradient((a, b)))
    # The log keeps 1 - x long after x has rounded to 1.
    rest = jnp.maximum(-jnp.expm1(own), jnp.finfo(own.dtype).tiny)
    logs = pairs(own, jnp.where(own < -1, jnp.log1p(-jnp.exp(own)), jnp.log(rest)))
    moves = _moves_of_shares(seed, logs, pairs(a, b), pairs(*tangents[1:]))
    return x, moves[..., 0].astype(x.dtype)


@with_jvp(_beta_jvp, options=1)
def beta(size: Dimensions, seed: Any, a: Any, b: Any) -> Any:
    return _shares(size, False, seed, a, b)


def chisquare(size: Dimensions, seed: Any, df: Any) -> Any:
    return 2 * gamma(size, seed, df / 2)


def _log_over_its_mean(size: Dimensions, seed: Any, df: Any) -> Any:
    """Of a chi-squared variate. Its log neither underflows nor overflows."""
    endless = df == jnp.inf
    a = jnp.where(endless, 1, _widened(df) / 2)
    return jnp.where(endless, 0, loggamma(size, seed, a) - jnp.log(a))


def t(size: Dimensions, seed: Any, df: Any) -> Any:
    logs = _log_over_its_mean(size, seed, df)
    # The two distributions share no random bit.
    zero = jnp.zeros_like(df, logs.dtype, shape=())
    normal = call("normal", size, logs.dtype, False, seed=seed, loc=zero)
    return (normal * jnp.exp(-logs / 2)).astype(df.dtype)


def f(size: Dimensions, seed: Any, dfnum: Any, dfden: Any) -> Any:
    both = jnp.stack(jnp.broadcast_arrays(dfnum, dfden), -1)
    logs = _log_over_its_mean((*size, 2), seed, both)
    return jnp.exp(logs[..., 0] - logs[..., 1]).astype(dfnum.dtype)


def _poisson_jvp(dtype: Any, size: Dimensions, primals: Any, _: Any) -> Any:
    x = _poisson(dtype, size, *primals)
    return x, jax.custom_derivatives.zero_from_primal(x)


@with_jvp(_poisson_jvp, options=2)
def _poisson(dtype: Any, size: Dimensions, seed: Any, lam: Any) -> Any:
    # An f32 would round the counts above 2^24.
    with jax.enable_x64():
        x = call("poisson", size, jnp.float64, False, seed=seed, lam=lam)
        refused = jnp.where(lam > 0, lam.astype(x.dtype), -1)
        return jnp.where(jnp.isnan(x), refused, x).astype(dtype)


@functools.cache
def poisson(dtype: Any) -> Any:
    """The sampler whose counts have this dtype."""
    return functools.partial(_poisson, dtype)

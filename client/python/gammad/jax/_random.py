"""jax.random's signatures: keys, shapes and dtypes."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from .._arguments import DTYPES, Dimensions
from . import _samplers

_FLOATS = [name for name in DTYPES if "float" in name]


def _varying_axes(*arrays: Any) -> frozenset[Any]:
    """Those of a shard_map's mesh, along which any of the arrays differs."""
    return frozenset().union(*(jax.typeof(a).manual_axis_type.varying for a in arrays))


def alike(arrays: list[Any]) -> list[Any]:
    """In shard_map, the operands of a call must vary along the same axes."""
    every = _varying_axes(*arrays)
    return [
        jax.lax.pcast(array, tuple(every - _varying_axes(array)), to="varying")
        for array in arrays
    ]


def _operands(key: Any, arrays: list[Any]) -> list[Any]:
    """The seed and the parameters."""
    every = _varying_axes(key, *arrays)
    # Shards that have their own parameters but one key must not share random bits.
    shared = every - _varying_axes(key)
    for axis in jax.sharding.get_abstract_mesh().axis_names:
        if axis in shared:
            key = jax.random.fold_in(key, jax.lax.axis_index(axis))
    # This takes any kind of key, and gives the seed's low and high halves.
    seed = jax.random.bits(key, (2,), jnp.uint32)
    return alike([seed, *arrays])


@functools.partial(jax.jit, static_argnums=(0, 1, 2, 3))
def _sample(
    sampler: Any,
    size: Dimensions,
    dtype: Any,
    sharding: Any,
    key: Any,
    *parameters: Any,
) -> Any:
    arrays = [jnp.asarray(parameter, dtype) for parameter in parameters]
    if sharding is None:
        # On a mesh's explicit axes, the result is divided as the parameters are.
        own = jax.typeof(sum(jnp.broadcast_to(array, size) for array in arrays))
        sharding = own.sharding if any(own.sharding.spec) else None
    sample = functools.partial(sampler, size)
    if sharding is not None:
        sample = jax.sharding.auto_axes(sample, out_sharding=sharding)
    return sample(*_operands(key, arrays))


def _dimensions(shape: Any) -> Dimensions:
    return (int(shape),) if isinstance(shape, int | np.integer) else tuple(shape)


def _draw(
    sampler: Any,
    key: Any,
    parameters: list[Any],
    shape: Any,
    dtype: Any,
    out_sharding: Any,
    method: str = "exact",
    row: Dimensions = (),
) -> Any:
    # Exact samples also serve a caller who would accept approximate ones.
    if method not in ("exact", "approximate"):
        raise ValueError(f'method is {method!r}; it must be "exact" or "approximate"')
    dtype = jax.dtypes.canonicalize_dtype(float if dtype is None else dtype)
    if dtype.name not in _FLOATS:
        raise ValueError(f"dtype is {dtype}; it must be one of {', '.join(_FLOATS)}")
    own = jnp.broadcast_shapes(*map(np.shape, parameters))
    size = own if shape is None else (*_dimensions(shape), *row)
    if jnp.broadcast_shapes(size, own) != size:
        raise ValueError(f"shape is {shape}, but the parameters have the shape {own}")
    return _sample(sampler, size, dtype, out_sharding, key, *parameters)


def gamma(
    key: Any,
    a: Any,
    shape: Any = None,
    dtype: Any = float,
    *,
    method: str = "exact",
    out_sharding: Any = None,
) -> Any:
    """Gamma samples at scale 1. `a` is the shape parameter, and `shape` the array's."""
    return _draw(_samplers.gamma, key, [a], shape, dtype, out_sharding, method)


def loggamma(
    key: Any,
    a: Any,
    shape: Any = None,
    dtype: Any = float,
    *,
    method: str = "exact",
    out_sharding: Any = None,
) -> Any:
    """The logs of the samples that `gamma` gives, even where those underflow."""
    return _draw(_samplers.loggamma, key, [a], shape, dtype, out_sharding, method)


def beta(
    key: Any,
    a: Any,
    b: Any,
    shape: Any = None,
    dtype: Any = float,
    *,
    method: str = "exact",
    out_sharding: Any = None,
) -> Any:
    """Beta samples, whose mean is a / (a + b)."""
    return _draw(_samplers.beta, key, [a, b], shape, dtype, out_sharding, method)


def dirichlet(
    key: Any,
    alpha: Any,
    shape: Any = None,
    dtype: Any = float,
    *,
    out_sharding: Any = None,
) -> Any:
    """Dirichlet rows, along alpha's last dimension. `shape` has the ones before it."""
    if not (row := np.shape(alpha)[-1:]):
        raise ValueError(
            "alpha is a single number; it must have at least one dimension"
        )
    return _draw(_samplers.dirichlet, key, [alpha], shape, dtype, out_sharding, row=row)


def chisquare(
    key: Any,
    df: Any,
    shape: Any = None,
    dtype: Any = float,
    *,
    method: str = "exact",
    out_sharding: Any = None,
) -> Any:
    """Chi-squared samples, with df degrees of freedom."""
    return _draw(_samplers.chisquare, key, [df], shape, dtype, out_sharding, method)


def t(
    key: Any,
    df: Any,
    shape: Any = None,
    dtype: Any = float,
    *,
    out_sharding: Any = None,
) -> Any:
    """Student's t, with df degrees of freedom."""
    return _draw(_samplers.t, key, [df], shape, dtype, out_sharding)


def f(
    key: Any,
    dfnum: Any,
    dfden: Any,
    shape: Any = None,
    dtype: Any = float,
    *,
    out_sharding: Any = None,
) -> Any:
    """The ratio of two chi-squared variates, each over its degrees of freedom."""
    return _draw(_samplers.f, key, [dfnum, dfden], shape, dtype, out_sharding)


def poisson(
    key: Any,
    lam: Any,
    shape: Any = None,
    dtype: Any = int,
    *,
    method: str = "exact",
    out_sharding: Any = None,
) -> Any:
    """Poisson counts, whose mean is lam. A negative or NaN mean gives -1.

    A count that is too large for an integer dtype is its largest value.
    """
    dtype = jax.dtypes.canonicalize_dtype(int if dtype is None else dtype)
    if not (jnp.issubdtype(dtype, jnp.integer) or dtype.name in _FLOATS):
        raise ValueError(f"dtype is {dtype}; it must be an integer or a float type")
    return _draw(
        _samplers.poisson(dtype), key, [lam], shape, None, out_sharding, method
    )

"""A call to the engine as a primitive, which JAX can batch and divide."""

import contextlib
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import batching, mlir

from .. import _core
from .._arguments import Dimensions
from .._in_process import prepare
from ._ffi import Call
from ._shards import for_several_devices, in_shards


@functools.cache
def _prepare(name: str) -> None:
    """A first use waits for its GPU, which may by then be waiting in a collective."""
    for device in jax.local_devices():
        if device.platform == "gpu":
            # Work that does run on this GPU will meet the same error.
            with contextlib.suppress(_core.ServiceError, ValueError, MemoryError):
                prepare(f"cuda:{device.local_hardware_id}", name)


def _types(*arrays: Any, call: Call) -> Any:
    """Inside shard_map, the result varies along the same mesh axes as the operands."""
    batch = range(call.batch_rank(arrays))
    extents = np.broadcast_shapes(*(a.shape[: len(batch)] for a in arrays))
    specs = [
        next((s for a in arrays if (s := a.sharding.spec[i])), None) for i in batch
    ]
    like = max(arrays, key=lambda array: not array.sharding.mesh.empty)
    sharding = like.sharding.update(spec=jax.sharding.PartitionSpec(*specs))
    shape = extents + call.size
    return like.update(
        shape=shape, dtype=call.dtype, sharding=sharding, weak_type=False
    )


def _batch(arrays: Any, axes: Any, *, call: Call) -> Any:
    moved = [
        array[None] if axis is None else jnp.moveaxis(array, axis, 0)
        for array, axis in zip(arrays, axes, strict=True)
    ]
    return _PRIMITIVE.bind(*moved, call=call), 0


def _whole(*arrays: Any, call: Call) -> Any:
    return call.into(_types(*map(jax.typeof, arrays), call=call), *arrays)


def _lower(context: Any, *values: Any, call: Call) -> Any:
    compute: Any = functools.partial(_whole, call=call)
    if (spread := for_several_devices(context)) is not None:
        compute, context = in_shards(call, compute, spread), spread
    return mlir.lower_fun(compute, multiple_results=False)(context, *values)


_PRIMITIVE = Primitive("gammad_call")
_PRIMITIVE.def_impl(_whole)
_PRIMITIVE.def_abstract_eval(_types)
batching.primitive_batchers[_PRIMITIVE] = _batch
mlir.register_lowering(_PRIMITIVE, _lower)


def call(name: str, size: Dimensions, dtype: Any, log: bool, **operands: Any) -> Any:
    """A distribution's samples if the first operand is `seed`, or else a function."""
    _prepare(name)
    arrays = [
        array if key == "seed" else jax.lax.broadcast_to_rank(array, len(size))
        for key, array in operands.items()
    ]
    described = Call(name, tuple(operands), tuple(size), np.dtype(dtype), log)
    return _PRIMITIVE.bind(*arrays, call=described)

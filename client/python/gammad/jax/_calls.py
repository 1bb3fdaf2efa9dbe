"""Calls to the engine through XLA's foreign function interface. xla.cc serves them."""

import contextlib
import functools
from typing import Any

import jax

from .. import _core
from .._arguments import Dimensions
from .._in_process import prepare

jax.ffi.register_ffi_target("gammad", _core.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target("gammad", _core.xla_handler(True), platform="CUDA")


@functools.cache
def _prepare(name: str) -> None:
    """A first use waits for its GPU, which may by then be waiting in a collective."""
    for device in jax.local_devices():
        if device.platform == "gpu":
            # Work that does run on this GPU will meet the same error.
            with contextlib.suppress(_core.ServiceError, ValueError, MemoryError):
                prepare(f"cuda:{device.local_hardware_id}", name)


def call(name: str, size: Dimensions, dtype: Any, log: bool, **operands: Any) -> Any:
    """A distribution's samples if the first operand is `seed`, or else a function."""
    _prepare(name)
    arrays = [
        array if key == "seed" else jax.lax.broadcast_to_rank(array, len(size))
        for key, array in operands.items()
    ]
    # Inside shard_map, the result varies along the same mesh axes as the operands.
    like = jax.typeof(arrays[0])
    whole = like.sharding.update(spec=jax.sharding.PartitionSpec())
    result = like.update(shape=size, dtype=dtype, sharding=whole, weak_type=False)
    return jax.ffi.ffi_call("gammad", result, vmap_method="expand_dims")(
        *arrays, name=name, operands=",".join(operands), log=str(log).lower()
    )

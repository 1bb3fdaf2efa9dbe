"""Calls to the engine through XLA's foreign function interface. xla.cc serves them."""

from typing import Any

import jax

from .. import _core
from .._arguments import Dimensions

jax.ffi.register_ffi_target("gammad", _core.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target("gammad", _core.xla_handler(True), platform="CUDA")


def call(name: str, size: Dimensions, dtype: Any, log: bool, **operands: Any) -> Any:
    """A distribution's samples if the first operand is `seed`, or else a function."""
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

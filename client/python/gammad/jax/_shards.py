"""Has each device make only its own part of a sharded array.

A sample depends only on its seed and its index. So a part needs just the index of its
first sample, and what a step along each dimension adds to that.
"""

import math
import zlib
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.custom_partitioning import custom_partitioning
from jax.interpreters import mlir
from jax.sharding import AbstractMesh, Mesh, NamedSharding, PartitionSpec

from .._arguments import Dimensions, has_rows
from ._ffi import Call

_AXIS = "gammad_shards"
# A GPU takes a launch for each run of consecutive indices in a member's part.
_MOST_RUNS = 64


def for_several_devices(context: Any) -> Any:
    """A lowering's context with its devices, if XLA will divide the program."""
    module = context.module_context
    axes = module.axis_context
    if (
        not isinstance(axes, mlir.ShardingContext)
        or axes.num_devices == 1
        or module.lowering_parameters.for_export
        or module.backend is None
    ):
        return None
    # They only stand for the partitions' numbers, so any will do.
    devices = tuple(module.backend.devices()[: axes.num_devices])
    if len(devices) != axes.num_devices:
        return None
    named = mlir.ShardingContext(len(devices), devices)
    return context.replace(module_context=module.replace(axis_context=named))


def _on_no_mesh(function: Callable[..., Any]) -> Callable[..., Any]:
    """A device's own code is traced while the caller's mesh is still set."""

    def call(*arrays: Any) -> Any:
        with jax.sharding.use_abstract_mesh(AbstractMesh((), ())):
            return function(*arrays)

    return call


def _steps(call: Call, shape: Dimensions) -> list[int]:
    samples = call.size[:-1] if has_rows(call.name) else call.size
    steps = [math.prod(samples[axis + 1 :]) for axis in range(len(call.size))]
    return [0] * (len(shape) - len(steps)) + steps


def _part_of(call: Call, sharding: Any, shape: Dimensions, on_cpu: bool) -> Dimensions:
    """The dimensions of a device's part, which are the whole's if it must make that."""
    try:
        part: Dimensions = sharding.shard_shape(shape)
    except ValueError:
        return shape
    first = len(shape) - len(call.size)
    cut = [axis for axis in range(len(shape)) if part[axis] != shape[axis]]
    if not cut or (has_rows(call.name) and cut[-1] == len(shape) - 1):
        return shape
    few = on_cpu or not call.has_seed or math.prod(part[first : cut[-1]]) <= _MOST_RUNS
    return part if few else shape


def _rule(call: Call, shape: Dimensions, arrays: list[Any]) -> str:
    """As for einsum. A dimension that is broadcast has a name of its own."""

    def names(dimensions: Dimensions, own: str) -> str:
        return " ".join(
            f"d{axis}" if extent == shape[axis] else f"{own}_{axis}"
            for axis, extent in enumerate(dimensions)
        )

    operands = (names(array.shape, f"a{i}") for i, array in enumerate(arrays))
    return f"{', '.join(operands)} -> {names(shape, '')}"


def in_shards(
    call: Call, whole: Callable[..., Any], context: Any
) -> Callable[..., Any]:
    """As `whole`, but XLA may give each device a part."""
    shape, module = context.avals_out[0].shape, context.module_context
    if math.prod(shape) <= 1:
        return whole
    devices, rank = module.axis_context.device_assignment, len(shape) - len(call.size)
    mesh = Mesh(np.array(devices), (_AXIS,))
    everywhere = NamedSharding(mesh, PartitionSpec())

    # XLA divides arrays of one rank alike, so each half of the seeds is such an array.
    def joined(arrays: Any) -> list[Any]:
        arrays = arrays[:-1]
        if not call.has_seed:
            return list(arrays)
        halves = [half.reshape(half.shape[:rank]) for half in arrays[:2]]
        return [jnp.stack(halves, -1), *arrays[2:]]

    @_on_no_mesh
    def all_of_it(*arrays: Any) -> Any:
        return call.into(jax.ShapeDtypeStruct(shape, call.dtype), *joined(arrays))

    def partition(_: Any, operands: Any, result: Any) -> Any:
        part = _part_of(call, result.sharding, shape, module.backend.platform == "cpu")
        if part == shape:
            return mesh, all_of_it, everywhere, (everywhere,) * len(operands)
        slices = result.sharding.devices_indices_map(shape)
        corners = np.array([[s.start or 0 for s in slices[d]] for d in devices])
        steps = _steps(call, shape)
        starts = (corners @ steps).astype("<u8").view("<u4").reshape(-1, 2)

        def own(array: Any, whole: Dimensions, number: Any) -> Any:
            for axis, extent in enumerate(whole):
                if extent != 1 and array.shape[axis] != part[axis]:
                    corner = jnp.asarray(corners[:, axis])[number]
                    array = jax.lax.dynamic_slice_in_dim(
                        array, corner, part[axis], axis
                    )
            return array

        @_on_no_mesh
        def one_part(*arrays: Any) -> Any:
            number = jax.lax.axis_index(_AXIS)
            pairs = zip(arrays, operands, strict=True)
            parts = joined([own(array, like.shape, number) for array, like in pairs])
            like = jax.ShapeDtypeStruct(part, call.dtype)
            if not call.has_seed:
                return call.into(like, *parts)
            return call.into(like, *parts, jnp.asarray(starts)[number], steps=steps)

        def sharding_of(operand: Any) -> Any:
            extents = zip(operand.shape, shape, part, strict=True)
            divides = all(its == all or some == all for its, all, some in extents)
            return result.sharding if divides else everywhere

        return mesh, one_part, result.sharding, tuple(map(sharding_of, operands))

    def compute(*given: Any) -> Any:
        arrays = list(given)
        if call.has_seed:
            widened = given[0].shape[:-1] + (1,) * len(call.size)
            arrays[:1] = [given[0][..., half].reshape(widened) for half in (0, 1)]
        # XLA sees nothing else of the call, so this keeps two apart in JAX's cache.
        mark = zlib.crc32(repr(call).encode())
        arrays.append(jnp.full((1,) * len(shape), mark, "uint32"))
        divisible = custom_partitioning(all_of_it)
        divisible.def_partition(partition, sharding_rule=_rule(call, shape, arrays))
        return divisible(*arrays)

    return compute

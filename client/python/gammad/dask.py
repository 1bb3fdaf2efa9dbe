"""Dask arrays whose values do not depend on their chunks, and summaries on a cluster.

>>> rng = gammad.dask.default_rng(42)
>>> x = rng.gamma(2.5, size=(10**5, 10**5), chunks=4000)
>>> m = rng.moments(2.5, size=1e12)
"""

from __future__ import annotations

import functools
import inspect
import math
import pickle
import sys
from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np

from . import _core, _generator
from ._arguments import Size, host_copy
from ._blocks import ROW_PARAMETERS, Draw, Start
from ._draws import DRAWS, Draws
from ._methods import subject_of
from ._model import Model, by_name
from ._workers import Spread, Workers

__all__ = ["Generator", "default_rng"]

_OPTIONS = "dtype", "log", "component", "floor"
_NOT_FOR_CHUNKS = "out", "device", "queue", "checked", "device_seed", "device_offset"


def _workers_of(client: Any) -> Workers | None:
    if client is None:
        if (distributed := sys.modules.get("distributed")) is None:
            return None
        try:
            client = distributed.default_client()
        except ValueError:
            return None
    submit = functools.partial(client.submit, pure=False)
    # A cluster that adapts starts with none.
    count = max(sum(client.nthreads().values()), 4)
    # Unlike scattered data, a task's result outlives the workers that hold it.
    return Workers(submit, count, lambda x: submit(pickle.loads, pickle.dumps(x)))


def _sort(named: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A draw's options and numbers, and its arrays."""
    fixed, arrays = {}, {}
    for name, value in named.items():
        if value is None:
            continue
        if name in _NOT_FOR_CHUNKS:
            raise TypeError(f"a Dask array's draw takes no {name}")
        if name in _OPTIONS or np.isscalar(value):
            fixed[name] = value
        elif dask.is_dask_collection(value):
            arrays[name] = da.asarray(value)
            if np.isnan(arrays[name].shape).any():
                raise ValueError(f"{name}'s shape is unknown; use compute_chunk_sizes")
        else:
            # The caller may change its own before the samples are made.
            copy = host_copy(name, value)
            (arrays if copy.ndim else fixed)[name] = copy
    return fixed, arrays


def _own_rank(name: str) -> int:
    return int(name in ROW_PARAMETERS)


def _dimensions(size: Size, arrays: dict[str, Any]) -> tuple[int, ...]:
    """Of the samples, so without a row's."""
    own = np.broadcast_shapes(
        *(a.shape[: a.ndim - _own_rank(name)] for name, a in arrays.items())
    )
    if size is None:
        return own
    wanted = tuple(
        _core.whole("size", n) for n in np.atleast_1d(np.array(size, object))
    )
    if np.broadcast_shapes(own, wanted) != wanted:
        raise ValueError(f"size is {wanted}, but the parameters have the shape {own}")
    return wanted


def _chunks(chunks: Any, dimensions: tuple[int, ...], like: Any) -> tuple[Any, ...]:
    """Of the samples' dimensions. A row is one element here, so it is never divided."""
    element = np.dtype((np.void, like.itemsize * math.prod(like.shape[1:])))
    return tuple(da.core.normalize_chunks(chunks, dimensions, dtype=element))


def _aligned(name: str, array: Any, chunks: tuple[Any, ...]) -> Any:
    """In the samples' chunks, with one more axis for any row. Nothing is broadcast."""
    array = array if _own_rank(name) else array[..., None]
    array = array[(None,) * (len(chunks) + 1 - array.ndim)]
    own = *(c if n != 1 else 1 for c, n in zip(chunks, array.shape, strict=False)), -1
    if isinstance(array, da.Array):
        return array.rechunk(own)
    return da.from_array(array, own, name=False)


class Generator(Spread):
    """Made by `default_rng`. It has the methods of gammad's generators.

    A draw also takes `chunks`, and returns a Dask array, with the values that
    `gammad.default_rng` would give. It moves the position at once. Parameters may be
    Dask arrays. A summary runs now, on the cluster's workers.
    """

    def __init__(self, source: _generator.Generator, client: Any = None) -> None:
        super().__init__(source, functools.partial(_workers_of, client))
        self._source: _generator.Generator
        self._client = client

    @property
    def position(self) -> str:
        return self._source.position

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self._source,)

    def __repr__(self) -> str:
        return f"<gammad.dask.Generator at {self.position!r}>"

    def advance(self, n: int) -> Generator:
        """Skips the next `n` samples, at no cost, and returns this generator."""
        self._source.advance(n)
        return self

    def spawn(self, n_children: int) -> list[Generator]:
        """Generators that are independent of this one and of each other."""
        return [Generator(c, self._client) for c in self._source.spawn(n_children)]

    def sample(
        self,
        model: Model | str,
        size: Size = None,
        chunks: Any = "auto",
        **options: Any,
    ) -> Any:
        """Scenarios of a model, or samples of the distribution of that name."""
        _, parameters, names = subject_of(model, options)
        return by_name(names, self._lazy(model, size, chunks, parameters | options))

    def _lazy(self, of: Model | str, size: Size, chunks: Any, named: Any) -> Any:
        fixed, arrays = _sort(named)
        dimensions = _dimensions(size, arrays)
        draw = Draw(of, fixed, tuple(arrays), dimensions)
        like = draw.check([array.shape for array in arrays.values()])
        row = like.shape[1:]
        chunks = _chunks(chunks, dimensions, like)
        operands = [_aligned(name, array, chunks) for name, array in arrays.items()]
        # It takes no memory, and has every block that the result has.
        grid = da.empty((*dimensions, 1), chunks=(*chunks, 1), dtype=bool)

        def build(*start: int) -> Any:
            return da.map_blocks(
                gammad_block,
                grid,
                *operands,
                draw=dask.delayed(draw, traverse=False),
                start=start,
                chunks=(*chunks, row or (1,)),
                meta=np.empty((0,) * grid.ndim, like.dtype),
                dtype=like.dtype,
            )

        rows = self._source._rng.take(math.prod(dimensions), build)
        return rows if row else rows[..., 0]


def gammad_block(
    _: Any, *arrays: Any, draw: Draw, start: Start, block_info: Any = None
) -> Any:
    """Dask names the tasks after this function."""
    own = block_info[None]
    out = np.empty(own["chunk-shape"], own["dtype"])
    draw.fill(out, start, [first for first, _ in own["array-location"]], arrays)
    return out


def _in_chunks(name: str) -> Callable[..., Any]:
    eager = getattr(Draws, name)
    signature = inspect.signature(eager)

    def method(self: Generator, *arguments: Any, **named: Any) -> Any:
        chunks = named.pop("chunks", "auto")
        given = signature.bind(None, *arguments, **named).arguments
        if given.pop("positional", ()):
            # This raises the error that says which of them need names.
            eager.__wrapped__(self, *arguments, **named)
        del given["self"]
        given.update(given.pop("options", {}))
        return self._lazy(name, given.pop("size", None), chunks, given)

    *own, options = signature.parameters.values()
    keyword = inspect.Parameter(
        "chunks", inspect.Parameter.KEYWORD_ONLY, default="auto"
    )
    vars(method)["__signature__"] = inspect.Signature([*own, keyword, options])
    method.__name__, method.__doc__ = name, eager.__doc__
    return method


for _name in DRAWS:
    setattr(Generator, _name, _in_chunks(_name))


def default_rng(seed: Any = None, *, client: Any = None, **start: Any) -> Generator:
    """A generator for Dask. It takes the arguments of `gammad.default_rng`.

    A generator of gammad's, as `seed`, shares its position with this one. Summaries run
    on the workers of `client`, or else of Dask's current client, or else in this
    process.
    """
    if isinstance(seed, Generator):
        seed, client = seed._source, client or seed._client
    return Generator(_generator.default_rng(seed, **start), client)

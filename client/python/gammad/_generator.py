"""Generators, with a daemon and without."""

from __future__ import annotations

import math
import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arguments import (
    IN_PROCESS,
    OF_ANY_CALL,
    Options,
    Size,
    Values,
    allow_only,
    given,
    has_rows,
    whole,
)
from ._in_process import draw_in_process, find_place
from ._libraries import queue_for
from ._methods import Methods, Summary

if TYPE_CHECKING:
    from ._client import Client

_OF_A_DRAW = OF_ANY_CALL | IN_PROCESS | {"out"}


class Generator(Methods):
    """Takes the samples of one sequence in turn, so no two share a random bit.

    Made by `default_rng`, or by a client. Threads may share it, and it can be pickled.
    A call that fails takes no sample.
    """

    def __init__(self, client: Client | None, position: str) -> None:
        self._client = client
        self._rng = _core.Rng(*_core.parse_position(position))
        if client is None:
            self._quick = self._rng.quick  # type: ignore[method-assign]
        # With no client it takes no lock, which a forked child could find held.
        self._lock = threading.Lock()

    @property
    def position(self) -> str:
        """One line of text, which C++, C and Fortran read and write too."""
        return _core.format_position(*self._rng.position())

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self._client, self.position)

    def __repr__(self) -> str:
        return f"<gammad.Generator at {self.position!r}>"

    def spawn(self, n_children: int) -> list[Generator]:
        """Generators that are independent of this one and of each other."""
        count = whole("n_children", n_children)
        if self._client is None:
            children = self._rng.spawn(count)
        else:
            with self._lock:
                children = self._rng.spawn(count)
        positions = (_core.format_position(*child.position()) for child in children)
        return [Generator(self._client, position) for position in positions]

    def _draw(self, name: str, values: Values, size: Size, options: Options) -> Any:
        if not options and (x := self._quick((name, size) + values)) is not None:
            return x
        allow_only(options, _OF_A_DRAW)
        if self._client is None:
            parameters = given(name, values)
            place = find_place(parameters, options)
            x = draw_in_process(self._rng, place, name, parameters, size, options)
            # As in NumPy, one value is Python's own, whatever its parameters were.
            return x.item() if isinstance(x, np.float64 | np.int64) else x
        with self._lock:
            options["seed"], options["stream"], options["offset"] = self._rng.position()
            result = self._client._draw(name, values, size, options)
            rows = has_rows(name) and options.get("component") is None
            self._rng.skip(math.prod(result.shape[:-1] if rows else result.shape))
        return result

    def _summarize(self, summary: Summary, options: Options) -> Any:
        allow_only(options, OF_ANY_CALL | {"device", "queue"})
        if self._client is None:
            return summarize_in_process(self._rng, summary, options)
        with self._lock:
            summary.request.place(*self._rng.position())
            result = self._client._summarize(summary, options)
            self._rng.skip(summary.size)
        return result


def summarize_in_process(rng: _core.Rng, summary: Summary, options: Options) -> Any:
    return summary.run_on(rng, queue_for(options.get("device"), options.get("queue")))


def start_of(seed: int | None, stream: int, position: str | None) -> str:
    if position is None:
        seed = _core.draw_seed() if seed is None else whole("seed", seed)
        return _core.format_position(seed, whole("stream", stream), 0)
    if seed is not None or stream != 0:
        raise ValueError("a position has its own seed and stream")
    return position


def default_rng(
    seed: Any = None, *, stream: int = 0, position: str | None = None
) -> Generator:
    """A generator that computes in this process, and needs no daemon.

    Two generators with one seed and stream use the same random bits, even for different
    parameters. So share one, or `spawn`, or give each rank its own stream.

    `seed` is a whole number below 2^64, or None for one from the system. Anything else
    that NumPy's SeedSequence takes is reduced to such a number. A Generator is returned
    as it is. With `position`, the generator goes on from where one was saved.
    """
    if isinstance(seed, Generator):
        return seed
    if np.ndim(seed) != 0 or (isinstance(seed, int) and seed >= 2**64):
        seed = np.random.SeedSequence(seed)
    if hasattr(seed, "generate_state"):
        seed = int(seed.generate_state(1, np.uint64)[0])
    return Generator(None, start_of(seed, stream, position))

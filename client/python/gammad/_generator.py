"""Generators, with a daemon and without."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np

from . import _core
from ._arguments import Options
from ._core import whole
from ._libraries import queue_for
from ._methods import Find, Methods
from ._workers import Spread, Workers

if TYPE_CHECKING:
    from concurrent.futures import Executor


class Server(Protocol):
    """What a generator needs of its client."""

    _link: _core.Link

    def _summarize(
        self, request: _core.Request, options: Options, find: Find
    ) -> Any: ...


class Generator(Methods):
    """Takes the samples of one sequence in turn, so no two share a random bit.

    Made by `default_rng`, or by a client. Threads may share it, and it can be pickled.
    A call that fails takes no sample. One that nobody has seeded takes a fresh seed in
    each child process.
    """

    _rng: _core.Rng
    _as_numpy: ClassVar[Callable[[Generator], np.random.Generator]]  # From _numpy.py.

    def __init__(self, client: Server | None, start: str | _core.Rng) -> None:
        self._client = client
        self._rng = start_of(None, None, start) if isinstance(start, str) else start
        self._link = None if client is None else client._link
        if not self._rng.seeded:
            _keep_processes_apart()

    @property
    def position(self) -> str:
        """One line of text, which C++, C and Fortran read and write too."""
        return _core.format_position(*self._rng.position())

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self._client, self.position)

    def __repr__(self) -> str:
        return f"<gammad.Generator at {self.position!r}>"

    def advance(self, n: int) -> Generator:
        """Skips the next `n` samples, at no cost, and returns this generator."""
        self._rng.take(whole("n", n), lambda *_: None)
        return self

    def spawn(self, n_children: int) -> list[Generator]:
        """Generators that are independent of this one and of each other."""
        children = self._rng.spawn(whole("n_children", n_children))
        return [Generator(self._client, child) for child in children]

    def numpy(self) -> np.random.Generator:
        """A generator of NumPy's that shares this one's position.

        It has NumPy's signatures. The distributions that both have are ours, and the
        rest are NumPy's algorithms over our bits.
        """
        return Generator._as_numpy(self)

    def spread(self, executor: Executor, workers: int) -> Methods:
        """This generator, with its summaries on an executor's `workers` workers.

        The results have the bits of one process, and the position is shared.
        """
        if (count := whole("workers", workers)) == 0:
            raise ValueError("workers is 0; it must be at least 1")
        found = Workers(executor.submit, count)
        return Spread(self, lambda: found)

    def _summarize(self, request: _core.Request, options: Options, find: Find) -> Any:
        def summarize(*start: int) -> Any:
            request.place(*start)
            if self._client is not None:
                return self._client._summarize(request, options, find)
            return find(queue_for(options.get("device"), options.get("queue")))

        return self._rng.take(request.count, summarize)


def _unseeded(client: Server | None, stream: int) -> Generator:
    return Generator(client, start_of(None, stream, None))


def _for_another_process(generator: Generator) -> tuple[Any, ...]:
    if generator._rng.seeded:
        return generator.__reduce__()
    return _unseeded, (generator._client, generator._rng.position()[1])


@functools.cache
def _keep_processes_apart() -> None:
    """multiprocessing copies a generator by a pickle where it does not fork."""
    from multiprocessing.reduction import ForkingPickler

    ForkingPickler.register(Generator, _for_another_process)


def _refuse_another_stream(stream: int | None, own: int, owner: str) -> None:
    if stream is not None and whole("stream", stream) != own:
        raise ValueError(
            f"stream is {stream}, but {owner} has its own; for independent "
            "generators, use spawn"
        )


def start_of(
    seed: int | None,
    stream: int | None,
    position: str | None,
    offset: int | None = None,
) -> _core.Rng:
    if position is None:
        return _core.Rng(
            None if seed is None else whole("seed", seed),
            0 if stream is None else whole("stream", stream),
            0 if offset is None else whole("offset", offset),
        )
    if seed is not None or offset is not None:
        raise ValueError("a position has its own seed, stream and offset")
    start = _core.parse_position(position)
    _refuse_another_stream(stream, start[1], "a position")
    return _core.Rng(*start)


def _seed_from(source: Any) -> Any:
    """Our generator behind one of NumPy's, or else a seed that is drawn from it.

    Anything else comes back as it is.
    """
    if isinstance(source, np.random.RandomState):
        source = source._bit_generator
    if isinstance(source, np.random.Generator):
        source = source.bit_generator
    if not isinstance(source, np.random.BitGenerator):
        return source
    if isinstance(own := getattr(source, "_source", None), Generator):
        return own
    return int(np.random.Generator(source).integers(2**64, dtype=np.uint64))


def default_rng(
    seed: Any = None,
    *,
    stream: int | None = None,
    offset: int | None = None,
    position: str | None = None,
) -> Generator:
    """A generator that computes in this process, and needs no daemon.

    Two generators with one seed and stream use the same random bits, even for different
    parameters. So share one, or `spawn`, or give each rank its own stream.

    `seed` is a whole number below 2^64, or None for one from the system. Anything else
    that NumPy's SeedSequence takes is reduced to such a number, and a generator of
    NumPy's is asked for one. A Generator is returned as it is, also from behind its
    `numpy()`. The first sample is number `offset` of the sequence. With `position`, the
    generator goes on from where one was saved.
    """
    if hasattr(seed, "standard_normal") or hasattr(seed, "random_raw"):
        seed = _seed_from(seed)
    if isinstance(seed, Generator):
        if position is not None or offset is not None:
            raise ValueError("give a generator, or a position or offset, and not both")
        _refuse_another_stream(stream, seed._rng.position()[1], "a generator")
        return seed
    if np.ndim(seed) != 0 or (isinstance(seed, int) and seed >= 2**64):
        seed = np.random.SeedSequence(seed)
    if hasattr(seed, "generate_state"):
        seed = int(seed.generate_state(1, np.uint64)[0])
    return Generator(None, start_of(seed, stream, position, offset))

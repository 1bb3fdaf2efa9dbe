"""Spreads a summary's pieces over the workers of an executor."""

from __future__ import annotations

import collections
import os
import platform
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from . import _core
from ._arguments import Options
from ._libraries import CPU, queue_for
from ._methods import Find, Methods, Subject
from ._model import Model
from ._progress import Progress

# Its kind, its message, and the samples' component, seed and stream.
Question = tuple[int, bytes, int | None, int, int]


@dataclass(frozen=True)
class Workers:
    # As an Executor's. What it returns has `result` and `cancel`.
    submit: Callable[..., Any]
    count: int
    # Gives what stands for a value in many calls of `submit`.
    share: Callable[[Any], Any] = lambda value: value


@dataclass(frozen=True)
class _Samples:
    """What all the pieces of a call have in common."""

    of: str | Model
    parameters: dict[str, Any]
    options: dict[str, Any]


def summarize_piece(
    samples: _Samples, question: Question, offset: int, count: int
) -> tuple[bytes, set[str], float]:
    """Runs on a worker. It gives the reply, the devices, and the time that it took."""
    start = time.perf_counter()
    kind, message, component, seed, stream = question
    options = {**samples.options, "component": component, "size": count}
    of = samples.of if isinstance(samples.of, str) else samples.of._compiled
    request = _core.summary_request(of, samples.parameters, options, False)
    request.place(seed, stream, offset)
    queue = queue_for(options.get("device"), None)
    # The executor has chosen how many threads work.
    queue = (CPU, 0, 1) if queue[0] == CPU else queue
    reply, devices = _core.answer(request, queue, kind, message)
    here = f"{platform.node()}:{os.getpid()}"
    return reply, {f"{here}/{d}" for d in devices}, time.perf_counter() - start


class Pieces:
    """Cuts each pass of a summary into pieces, and gives their replies in order."""

    def __init__(self, workers: Workers, samples: _Samples) -> None:
        self._workers, self._samples = workers, workers.share(samples)
        # The more workers there are, the less often each may trouble the scheduler.
        self._seconds = max(0.3, workers.count / 200)
        self._size = 0

    def __call__(
        self, question: Question, offset: int, count: int, unit: int
    ) -> Iterator[tuple[int, bytes, set[str]]]:
        """Pieces meet at multiples of `unit`."""
        end, workers = offset + count, self._workers
        running: collections.deque[tuple[int, Any]] = collections.deque()
        try:
            while offset < end or running:
                while offset < end and len(running) < 3 * workers.count:
                    # They shrink towards the end, so that all workers finish together.
                    size = min(self._size, (end - offset) // (2 * workers.count))
                    stop = min((offset + max(size, unit)) // unit * unit, end)
                    piece = self._samples, question, offset, stop - offset
                    running.append((piece[-1], workers.submit(summarize_piece, *piece)))
                    offset = stop
                size, future = running[0]
                reply, devices, seconds = future.result()
                running.popleft()
                self._size = int(size * self._seconds / max(seconds, 1e-3))
                yield size, reply, devices
        finally:
            for _, future in running:
                future.cancel()


class Spread(Methods):
    """A generator's summaries, on workers. It shares that generator's position."""

    def __init__(self, source: Methods, workers: Callable[[], Workers | None]) -> None:
        self._source, self._workers = source, workers
        self._rng, self._link = source._rng, source._link

    def _summarize(self, request: _core.Request, options: Options, find: Find) -> Any:
        return self._source._summarize(request, options, find)

    def _each_result(
        self,
        subject: Subject,
        options: dict[str, Any],
        progress: Progress,
        find: Callable[..., Any],
    ) -> Any:
        if (workers := self._workers()) is None:
            return super()._each_result(subject, options, progress, find)
        if options.get("queue") is not None:
            raise ValueError("a queue is of this process; give the workers a device")
        of: Any = subject[0]
        if not isinstance(of, str):
            of = Model.__new__(Model)
            of._compiled = subject[0]
        pieces = Pieces(workers, _Samples(of, subject[1], dict(options)))
        return super()._each_result(
            subject, options, progress, lambda _, *rest: find(pieces, *rest)
        )

"""A connection to daemons."""

from __future__ import annotations

import ctypes
import functools
import math
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Options, Size, host_copy
from ._core import Request, whole
from ._generator import Generator, start_of
from ._libraries import queue_for
from ._methods import Find, Methods, Subject, subject_of
from ._model import Model, by_name

Item = TypeVar("Item")
File = str | os.PathLike[str]


@dataclass(frozen=True)
class Device:
    id: str
    backend: str
    name: str
    healthy: bool
    reason: str
    uuid: str
    load: float


def connect(
    server: str | Sequence[str] | None = None,
    *,
    fallback: bool = False,
    retry_for: float = 60,
    max_nodes: int | None = None,
    ca: File = "",
    cert: File = "",
    key: File = "",
    token_file: File = "",
    use_proxy: bool = False,
) -> Client:
    """A client of the daemons at `server`, else GAMMAD_SERVER, else your own socket.

    With `fallback`, it computes in this process whenever no daemon answers, and warns
    once if one was named. A summary uses every daemon and samples come from 16, unless
    `max_nodes` limits both. The other options are gammactl's.
    """
    addresses = server if isinstance(server, str) else ",".join(server or [])
    files = os.fspath(ca), os.fspath(cert), os.fspath(key), os.fspath(token_file)
    settings = (addresses, retry_for, *files, use_proxy, fallback, max_nodes)
    return Client(lambda: _core.connect(*settings), settings).open()


def _reconnect(settings: tuple[Any, ...] | None) -> Client:
    # A private daemon is gone by now, and any other source gives the same bits.
    known = settings or ("", 60, "", "", "", "", False, True, None)
    return Client(lambda: _core.connect(*known), known)


@functools.cache
def _warn_once_of(addresses: str) -> None:
    warnings.warn(
        f"no gammad daemon serves at {addresses}, so this process computes the same "
        "samples itself",
        RuntimeWarning,
        stacklevel=2,
    )


class Client(Methods):
    """Made by `connect` or `local`. Threads may share it.

    A pickled one connects again at its first use. Its draws also take `seed`, `stream`,
    `offset` and `devices`, and keep no state. Draws that share a seed, a stream and an
    index share its random bits, even if their parameters differ. So use a `generator`,
    or give each rank its own stream and each step its own offset.
    """

    _link: _core.Link

    def __init__(
        self,
        opener: Callable[[], _core.Client],
        settings: tuple[Any, ...] | None,
        on_close: Callable[[], object] = lambda: None,
    ) -> None:
        self._rng, self._link = None, _core.Link(opener, _warn_once_of)
        self._settings = settings
        self._on_close = on_close

    @property
    def last_seed(self) -> int | None:
        """The seed of the calling thread's latest draw or `batches`."""
        return self._link.last_seed

    def open(self) -> Client:
        """Connects now, if it has not."""
        self._link.connected()
        self._link.warn_of_fallback()
        return self

    def close(self) -> None:
        self._link.close()
        self._on_close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _reconnect, (self._settings,)

    def devices(self) -> list[Device]:
        return [Device(*row) for row in self._link.connected().devices()]

    def _summarize(self, request: Request, options: Options, find: Find) -> Any:
        if "device" in options or "queue" in options:
            self._link.stay_here("devices" in options)
            return find(queue_for(options.get("device"), options.get("queue")))
        result = find(self._link.connected())
        self._link.warn_of_fallback()
        return result

    def batches(
        self,
        shape: ArrayLike | Model | None = None,
        *,
        scale: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        size: Size = None,
        batch: int = 1 << 20,
        distribution: str | Model = "gamma",
        **options: Any,
    ) -> Iterator[Any]:
        """The same samples as a draw, in flat arrays of `batch` and a shorter last.

        Give a model, or another `distribution`, as for `moments`. A batch of
        Dirichlet samples has `batch` rows.
        """
        subject = subject_of(distribution, options, shape=shape, scale=scale, rate=rate)
        request = _batches_request(subject, size, options)
        if (batch := whole("batch", batch)) == 0:
            raise ValueError("batch is 0; it must be at least 1")
        copies = _copies(self._read(request, 0, None), request, batch)
        return self._keep_open(by_name(subject[2], rows) for rows in copies)

    def cuda_batches(
        self,
        uuid: str,
        shape: ArrayLike | Model | None = None,
        *,
        scale: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        size: Size = None,
        batch: int = 0,
        distribution: str | Model = "gamma",
        **options: Any,
    ) -> Iterator[tuple[int, int]]:
        """The address and count of each batch, in the current CUDA context.

        `uuid` names that context's GPU. A batch must have been read before the next is
        asked for. Ctrl-C is answered between batches.
        """
        subject = subject_of(distribution, options, shape=shape, scale=scale, rate=rate)
        request = _batches_request(subject, size, options)
        reader = self._read(request, whole("batch", batch), uuid)
        return self._keep_open(iter(reader.next, (0, 0)))

    def _read(self, request: Request, batch: int, uuid: str | None) -> _core.Reader:
        reader = _core.Reader(self._link.connected(), request, batch, uuid)
        self._link.last_seed = reader.seed()
        return reader

    def _keep_open(self, items: Iterator[Item]) -> Iterator[Item]:
        # By holding this client, and so any private daemon.
        for item in items:
            self._link.warn_of_fallback()
            yield item

    def generator(
        self,
        seed: int | None = None,
        *,
        stream: int | None = None,
        offset: int | None = None,
        position: str | None = None,
    ) -> Generator:
        """A generator at an `offset` of a sequence, or at a saved `position`."""
        return Generator(self, start_of(seed, stream, position, offset))


def _batches_request(subject: Subject, size: Size, options: Any) -> Request:
    distribution, parameters, _ = subject
    copies = {name: host_copy(name, value) for name, value in parameters.items()}
    return _core.batches_request(distribution, copies, {**options, "size": size})


def _copies(
    reader: _core.Reader, request: Request, batch: int
) -> Iterator[NDArray[Any]]:
    owner, address, ready = os.getpid(), 0, 0
    total, width = request.count, math.prod(request.row)
    for start in range(0, total, batch):
        # A forked child must not copy from its parent's ring; the reader will refuse.
        ready = ready if os.getpid() == owner else 0
        array = np.empty((min(batch, total - start), *request.row), request.dtype)
        done = 0
        while done < array.nbytes:
            if ready == 0:
                address, count = reader.next()
                ready = count * width * request.dtype.itemsize
            size = min(ready, array.nbytes - done)
            ctypes.memmove(array.ctypes.data + done, address, size)
            address, ready, done = address + size, ready - size, done + size
        yield array
    # The end of the call may yet report a faulty device.
    reader.next()

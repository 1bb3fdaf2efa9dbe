"""A connection, and a generator on it."""

from __future__ import annotations

import ctypes
import functools
import math
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import Call, Options, Parameters, Size, prepare, scalar_request, whole
from ._summaries import Histogram, Moments

if TYPE_CHECKING:
    from typing_extensions import Unpack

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
    max_nodes: int = 16,
    ca: File = "",
    cert: File = "",
    key: File = "",
    token_file: File = "",
    use_proxy: bool = False,
) -> Client:
    """A client of the daemons at `server`, else GAMMAD_SERVER, else your own socket.

    With `fallback`, it computes in this process whenever no daemon answers, and warns
    once if one was named. The other options are gammactl's.
    """
    addresses = server if isinstance(server, str) else ",".join(server or [])
    files = os.fspath(ca), os.fspath(cert), os.fspath(key), os.fspath(token_file)
    settings = (addresses, retry_for, *files, use_proxy, fallback, max_nodes)
    return Client(lambda: _core.connect(*settings), settings).open()


def _reconnect(settings: tuple[Any, ...] | None) -> Client:
    # A private daemon is gone by now, and any other source gives the same bits.
    known = settings or ("", 60, "", "", "", "", False, True, 16)
    return Client(lambda: _core.connect(*known), known)


@functools.cache
def _warn_once_of(addresses: str) -> None:
    warnings.warn(
        f"no gammad daemon serves at {addresses}, so this process computes the same "
        "samples itself, on one thread",
        RuntimeWarning,
        stacklevel=2,
    )


def _gamma(
    shape: ArrayLike, scale: ArrayLike | None, rate: ArrayLike | None
) -> Parameters:
    return {"shape": shape, "scale": scale, "rate": rate}


class _PerThread(threading.local):
    last_seed: int | None = None


class Client:
    """Made by `connect` or `local`. Threads may share it.

    A pickled one connects again at its first use. Requests that share a seed, a stream
    and an index share its random bits, so give each rank its own stream, and each step
    its own offset or a `generator`.
    """

    def __init__(
        self,
        opener: Callable[[], _core.Client],
        settings: tuple[Any, ...] | None,
        on_close: Callable[[], object] = lambda: None,
    ) -> None:
        self._opener: Callable[[], _core.Client] | None = opener
        self._settings = settings
        self._on_close = on_close
        self._connected: _core.Client | None = None
        self._per_thread = _PerThread()

    @property
    def last_seed(self) -> int | None:
        """The seed of the calling thread's latest `gamma` or `batches`."""
        return self._per_thread.last_seed

    @last_seed.setter
    def last_seed(self, seed: int | None) -> None:
        self._per_thread.last_seed = seed

    @property
    def _core(self) -> _core.Client:
        if self._opener is None:
            raise ValueError("the client is closed")
        if self._connected is None:
            self._connected = self._opener()
        return self._connected

    def _warn_of_fallback(self) -> None:
        if (core := self._connected) and (addresses := core.fell_back_from()):
            _warn_once_of(addresses)

    def open(self) -> Client:
        """Connects now, if it has not."""
        _ = self._core
        self._warn_of_fallback()
        return self

    def close(self) -> None:
        self._opener = self._connected = None
        self._on_close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _reconnect, (self._settings,)

    def devices(self) -> list[Device]:
        return [Device(*row) for row in self._core.devices()]

    def gamma(
        self,
        shape: ArrayLike,
        *,
        scale: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        size: Size = None,
        out: NDArray[Any] | None = None,
        **options: Unpack[Options],
    ) -> Any:
        """Samples, as numpy.random.Generator.gamma gives them.

        Array parameters broadcast, and element i in C order is sample offset + i. The
        options are seed, stream, offset, dtype, log and devices. "bfloat16" comes as
        the bits in uint16. With no size and scalar parameters, the result is a scalar.
        """
        return self._sample("gamma", _gamma(shape, scale, rate), size, out, options)

    def _sample(
        self,
        distribution: str,
        parameters: Parameters,
        size: Size,
        out: NDArray[Any] | None,
        options: Options,
    ) -> Any:
        """Any distribution's method is one call of this."""
        if out is not None:
            size = out.shape if size is None else size
            if options.get("dtype") is None:
                options["dtype"] = out.dtype
        call = prepare(distribution, parameters, size, options)
        if out is not None and (out.shape, out.dtype) != (call.dimensions, call.dtype):
            raise ValueError(
                f"out is {out.dtype} {out.shape}; "
                f"it must be {call.dtype} {call.dimensions}"
            )
        if out is not None and _suits(out, call):
            self._fill(call, out)
            return out
        result = np.empty(call.dimensions, call.dtype)
        self._fill(call, result)
        if out is None:
            return result[()] if size is None and result.ndim == 0 else result
        out[...] = result
        return out

    def _fill(self, call: Call, out: NDArray[Any]) -> None:
        raw = np.asarray(out).reshape(-1).view(np.uint8)
        self.last_seed = self._core.fill(call.request, raw, call.arrays)
        self._warn_of_fallback()

    def batches(
        self,
        shape: ArrayLike,
        *,
        scale: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        size: Size = None,
        batch: int = 1 << 20,
        **options: Unpack[Options],
    ) -> Iterator[NDArray[Any]]:
        """The same samples as `gamma`, in flat arrays of `batch` and a shorter last."""
        call = prepare("gamma", _gamma(shape, scale, rate), size, options)
        if (batch := whole("batch", batch)) == 0:
            raise ValueError("batch is 0; it must be at least 1")
        reader = _core.Reader(self._core, call.request, 0, None, call.own_arrays())
        self.last_seed = reader.seed()
        copies = _copies(reader, math.prod(call.dimensions), batch, call.dtype)
        return self._keep_open(copies)

    def cuda_batches(
        self,
        uuid: str,
        shape: ArrayLike,
        *,
        scale: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        size: Size = None,
        batch: int = 0,
        **options: Unpack[Options],
    ) -> Iterator[tuple[int, int]]:
        """The address and count of each batch, in the current CUDA context.

        `uuid` names that context's GPU. A batch must have been read before the next is
        asked for. Ctrl-C is answered between batches.
        """
        call = prepare("gamma", _gamma(shape, scale, rate), size, options)
        reader = _core.Reader(
            self._core, call.request, whole("batch", batch), uuid, call.own_arrays()
        )
        self.last_seed = reader.seed()
        return self._keep_open(iter(reader.next, (0, 0)))

    def _keep_open(self, items: Iterator[Item]) -> Iterator[Item]:
        # By holding this client, and so any private daemon.
        for item in items:
            self._warn_of_fallback()
            yield item

    def moments(
        self,
        shape: float,
        *,
        scale: float | None = None,
        rate: float | None = None,
        size: int | float,
        **options: Unpack[Options],
    ) -> Moments:
        """The moments of `size` samples, computed where they are made."""
        figures = self._core.moments(
            scalar_request("gamma", _gamma(shape, scale, rate), size, options)
        )
        self._warn_of_fallback()
        return Moments(*figures)

    def histogram(
        self,
        shape: float,
        *,
        scale: float | None = None,
        rate: float | None = None,
        size: int | float,
        bins: int | ArrayLike = 32,
        **options: Unpack[Options],
    ) -> Histogram:
        """Counts in up to 4,096 bins of equal probability, or between given edges."""
        request = scalar_request("gamma", _gamma(shape, scale, rate), size, options)
        edges = np.asarray(bins, np.float64).ravel().tolist()
        if np.ndim(bins) == 0 and 1 <= whole("bins", bins) <= 4096:
            edges = _core.default_edges(request, whole("bins", bins))
        elif len(edges) < 2:
            raise ValueError(f"bins is {bins!r}; it must be 1 to 4096, or their edges")
        seed, scale, counts, shares, devices = self._core.histogram(request, edges)
        self._warn_of_fallback()
        return Histogram(
            np.array(edges),
            np.array(counts[1:-1], np.int64),
            counts[0],
            counts[-1],
            np.array(shares[1:-1]) * sum(counts),
            seed,
            float(shape),
            scale,
            bool(options.get("log")),
            devices,
        )

    def generator(
        self, seed: int | None = None, *, stream: int = 0, position: str | None = None
    ) -> Generator:
        """A generator at the start of a sequence, or at a saved `position`."""
        if position is None:
            seed = _core.draw_seed() if seed is None else whole("seed", seed)
            position = _core.format_position(seed, whole("stream", stream), 0)
        elif seed is not None or stream != 0:
            raise ValueError("a position has its own seed and stream")
        return Generator(self, position)


def _suits(out: NDArray[Any], call: Call) -> bool:
    """Whether samples can be written straight to it."""
    overlaps = any(np.may_share_memory(out, array) for array in call.arrays.values())
    return bool(out.flags.carray) and not overlaps


def _copies(
    reader: _core.Reader, total: int, batch: int, dtype: np.dtype[Any]
) -> Iterator[NDArray[Any]]:
    owner, address, ready = os.getpid(), 0, 0
    for start in range(0, total, batch):
        # A forked child must not copy from its parent's ring; the reader will refuse.
        ready = ready if os.getpid() == owner else 0
        array = np.empty(min(batch, total - start), dtype)
        done = 0
        while done < array.nbytes:
            if ready == 0:
                address, count = reader.next()
                ready = count * dtype.itemsize
            size = min(ready, array.nbytes - done)
            ctypes.memmove(array.ctypes.data + done, address, size)
            address, ready, done = address + size, ready - size, done + size
        yield array
    # The end of the call may yet report a faulty device.
    reader.next()


class Generator:
    """Takes the samples of one sequence in turn. It can be pickled."""

    def __init__(self, client: Client, position: str) -> None:
        self._client = client
        self._seed, self._stream, self._offset = _core.parse_position(position)
        self._lock = threading.Lock()

    @property
    def position(self) -> str:
        """One line of text, which C++, C and Fortran read and write too."""
        return _core.format_position(self._seed, self._stream, self._offset)

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self._client, self.position)

    def gamma(
        self,
        shape: ArrayLike,
        *,
        scale: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike | None = None,
        log: bool = False,
        out: NDArray[Any] | None = None,
    ) -> Any:
        """The next samples, as `Client.gamma` gives them. An error takes none."""
        with self._lock:
            result = self._client.gamma(
                shape,
                scale=scale,
                rate=rate,
                size=size,
                out=out,
                dtype=dtype,
                log=log,
                seed=self._seed,
                stream=self._stream,
                offset=self._offset,
            )
            self._offset += np.size(result)
        return result

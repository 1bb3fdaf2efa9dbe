"""Samples by their indices."""

from __future__ import annotations

from typing import Any

from . import _core
from ._core import whole
from ._draws import Draws


class Sequence(Draws):
    """A generator's draws with no state: each says with `at` which samples it wants.

    Sample i is the one that `default_rng(seed, stream=stream)` takes i-th, from 0. `at`
    is an array of integers below 2^56, on the host or a GPU. The result has its shape,
    and the parameters broadcast to that. If `at` is one number, the samples go on from
    there.

    Two draws at one index use the same random bits, even for different parameters. So
    give each use its own stream or its own indices.
    """

    _rng = None
    _link = None

    def __init__(self, seed: int, stream: int = 0) -> None:
        self._start = _core.Start(whole("seed", seed), whole("stream", stream))

    def __reduce__(self) -> tuple[Any, ...]:
        return Sequence, (self._start.seed, self._start.stream)

    def __repr__(self) -> str:
        return f"gammad.Sequence({self._start.seed}, stream={self._start.stream})"

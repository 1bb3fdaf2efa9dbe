"""Tells where samples are made: to the user if that is the host, and to any watcher."""

import contextlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Routes:
    """Where the engine ran, and each reason that it had to go through the host."""

    devices: set[Any] = field(default_factory=set)
    detours: set[str] = field(default_factory=set)


_watchers: list[Routes] = []
_warned: set[tuple[Any, str]] = set()


@contextlib.contextmanager
def watch() -> Iterator[Routes]:
    """The routes of this process's calls, while the block runs."""
    _watchers.append(routes := Routes())
    try:
        yield routes
    finally:
        _watchers.remove(routes)


def ran_on(device: Any) -> None:
    for routes in _watchers:
        routes.devices.add(device)


def took_a_detour(device: Any, reason: str) -> None:
    for routes in _watchers:
        routes.detours.add(reason)
    if (device, reason) not in _warned:
        _warned.add((device, reason))
        warnings.warn(
            f"gammad.torch is moving tensors of {device} through the host: {reason}",
            stacklevel=2,
        )

"""What the frameworks' `install` and `uninstall` have in common."""

from __future__ import annotations

import contextlib
import importlib
import multiprocessing
import threading
from collections.abc import Callable
from typing import Any

Undo = Callable[[], object]


class Installation(contextlib.AbstractContextManager[None]):
    """What `install` returns. The end of a `with` undoes what that call has done."""

    def __init__(self, undo: Undo | None) -> None:
        self._undo = undo

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        if self._undo is not None:
            self._undo()


class Switch:
    """`turn_on` reroutes a framework, and returns what restores it.

    `package` has the `install` that the workers of multiprocessing call.
    """

    def __init__(self, package: str, turn_on: Callable[[], Undo]) -> None:
        self._package, self._turn_on = package, turn_on
        self._lock = threading.Lock()
        self._undo: Undo | None = None

    @property
    def is_on(self) -> bool:
        return self._undo is not None

    def on(self) -> Installation:
        with self._lock:
            if self.is_on:
                return Installation(None)
            self._undo = self._turn_on()
            # A new Process copies these settings, and pickles them unless it is forked.
            process: Any = multiprocessing.current_process()
            process._config[self._package] = self
        return Installation(self.off)

    def off(self) -> None:
        with self._lock:
            if self._undo is not None:
                self._undo()
                self._undo = None

    def __reduce__(self) -> tuple[Any, ...]:
        return (_install_in_a_child, (self._package,)) if self.is_on else (bool, ())


def _install_in_a_child(package: str) -> Any:
    importlib.import_module(package).install()
    process: Any = multiprocessing.current_process()
    return process._config[package]


def replace(attributes: dict[tuple[Any, str], Any]) -> Undo:
    """Sets each attribute of its owner, which may have inherited the old one."""
    old = {(owner, name): vars(owner).get(name) for owner, name in attributes}
    for (owner, name), value in attributes.items():
        setattr(owner, name, value)

    def undo() -> None:
        for (owner, name), value in old.items():
            if value is None:
                delattr(owner, name)
            else:
                setattr(owner, name, value)

    return undo

"""Shows how far a long call is."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable
from datetime import timedelta

Report = Callable[[float], object]
Progress = Report | bool | None


class Meter:
    """One line on standard error, which is gone again at the end."""

    def __init__(self, always: bool) -> None:
        self._start = time.monotonic()
        self._due = self._start + (0.2 if always else 2)
        self._always, self._width = always, 0

    def __call__(self, share: float) -> None:
        if (now := time.monotonic()) < self._due or share <= 0:
            return
        self._due = now + 0.2
        watched = "ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())
        if self._always or watched:
            left = timedelta(seconds=round((now - self._start) * (1 - share) / share))
            self._show(f"gammad: {share:.1%} done, {left} left")

    def _show(self, line: str) -> None:
        print(f"\r{line:{self._width}}", end="" if line else "\r", file=sys.stderr)
        sys.stderr.flush()
        self._width = len(line)

    def __enter__(self) -> Meter:
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._show("")


def reporting(progress: Progress) -> contextlib.AbstractContextManager[Report | None]:
    if progress is None or progress is True:
        return Meter(always=progress is True)
    return contextlib.nullcontext(progress or None)


def of_part(report: Report | None, part: int, parts: int) -> Report | None:
    if report is None or parts == 1:
        return report
    return lambda share: report((part + share) / parts)

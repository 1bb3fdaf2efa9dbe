"""A case of the cross benchmark, and how it is timed."""

import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Makes so many calls, and gives their seconds.
Timer = Callable[[int], float]

# A round takes about this long, and all of a case's rounds at most the second.
ROUND, PATIENCE = 0.002, 1.0


@dataclass(frozen=True)
class Case:
    language: str
    function: str
    form: str
    size: int
    peer: str
    # Gives ours and the peer's. It is called only for a case that is wanted.
    timers: Callable[[], tuple[Timer, Timer]]

    @property
    def name(self) -> str:
        return f"{self.language}, {self.function}, {self.form}, {self.size}"


def statement(text: str, **names: Any) -> Timer:
    """In CPU time, which other programs on the machine disturb the least."""
    return timeit.Timer(text, timer=time.process_time, globals=names).timeit


def measure(case: Case, rounds: int) -> tuple[float, float]:
    """The least seconds for a call of ours, and of the peer's. They take turns."""
    timers = case.timers()
    # The first call may load, test or compile.
    first = [timer(1) for timer in timers]
    best = first if sum(first) > PATIENCE and case.size > 10**5 else [1e9, 1e9]
    repeats, spent = [1, 1], 0.0
    for _ in range(rounds + 2):
        for i, timer in enumerate(timers):
            spent += (seconds := timer(repeats[i]))
            best[i] = min(best[i], seconds / repeats[i])
            repeats[i] = max(1, int(ROUND / best[i]))
        if spent > PATIENCE:
            break
    return best[0], best[1]

"""false_alarms.py [SEEDS [COUNT]]

Audits correct samplers on seeds 0 to SEEDS - 1, and counts the alarms. It also gives
how often an audit would fail at the much looser rate of 1%, which shows the margin.
"""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import gammad
import numpy as np
import scipy.stats

SHAPES = [0.001, 0.05, 0.5, 1, 2.3335, 100]
SCALE = 2.5
Source = Callable[[int, float, int], Any]


def numpy_f64(seed: int, shape: float, count: int) -> Any:
    return np.random.default_rng(seed).gamma(shape, SCALE, count)


SOURCES: dict[str, Source] = {
    "NumPy, f64": numpy_f64,
    "NumPy, f32": lambda seed, shape, count: (
        np.random.default_rng(seed).standard_gamma(shape, count, np.float32) * SCALE
    ),
    "NumPy, rounded to f16": lambda *draw: numpy_f64(*draw).astype(np.float16),
    "SciPy, f64": lambda seed, shape, count: scipy.stats.gamma.rvs(
        shape, scale=SCALE, size=count, random_state=seed
    ),
}


def reports(source: Source, seeds: int, count: int) -> Iterator[gammad.AuditReport]:
    for seed in range(seeds):
        shape = SHAPES[seed % len(SHAPES)]
        yield gammad.audit(source(seed, shape, count), shape, scale=SCALE)


def fails_at(rate: float, report: gammad.AuditReport) -> bool:
    return min(check.p_value for check in report.checks) < rate / len(report.checks)


def main(seeds: int = 600, count: int = 1_000_000) -> None:
    print(f"| Source | Audits of {count:,} | Failed | Would fail at 1% |")
    for name, source in SOURCES.items():
        found = list(reports(source, seeds, count))
        failed = sum(not report for report in found)
        loosely = sum(fails_at(0.01, report) for report in found)
        print(f"| {name} | {seeds} | {failed} | {loosely} |", flush=True)


if __name__ == "__main__":
    main(*(int(float(argument)) for argument in sys.argv[1:]))

"""false_alarms.py [SEEDS [COUNT [TEXT]]]

Audits correct samplers on seeds 0 to SEEDS - 1, and counts the alarms. It also gives
how often an audit would fail at the much looser rate of 1%, which shows the margin.
Arrays have COUNT values, and text files a tenth of that. TEXT keeps only the sources
with it in their names.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gammad
import numpy as np
import scipy.stats

SHAPES = [0.001, 0.05, 0.5, 1, 2.3335, 100]
SCALE = 2.5
GAMMACTL = Path(gammad.__file__).parent / "bin/gammactl"
Source = Callable[[int, float, int], Any]
# An audit's verdict, and the p-values of its checks.
Outcome = tuple[str, list[float]]


def numpy_f64(seed: int, shape: float, count: int) -> Any:
    return np.random.default_rng(seed).gamma(shape, SCALE, count)


def numpy_f32(seed: int, shape: float, count: int) -> Any:
    return np.random.default_rng(seed).standard_gamma(shape, count, np.float32) * SCALE


SOURCES: dict[str, Source] = {
    "NumPy, f64": numpy_f64,
    "NumPy, f32": numpy_f32,
    "NumPy, rounded to f16": lambda *draw: numpy_f64(*draw).astype(np.float16),
    "SciPy, f64": lambda seed, shape, count: scipy.stats.gamma.rvs(
        shape, scale=SCALE, size=count, random_state=seed
    ),
}

# These are saved with this format, and gammactl is not told their dtype.
FILES: dict[str, tuple[Source, str]] = {
    "Text of f64, %.5f": (numpy_f64, "%.5f"),
    "Text of f64, %.7g": (numpy_f64, "%.7g"),
    "Text of f64, %.2f": (numpy_f64, "%.2f"),
    "Text of f32, %.9g": (numpy_f32, "%.9g"),
}


def cases(seeds: int) -> Iterator[tuple[int, float]]:
    return ((seed, SHAPES[seed % len(SHAPES)]) for seed in range(seeds))


def of_arrays(source: Source, seeds: int, count: int) -> Iterator[Outcome]:
    for seed, shape in cases(seeds):
        report = gammad.audit(source(seed, shape, count), shape, scale=SCALE)
        yield report.verdict, [check.p_value for check in report.checks]


def of_files(source: Source, form: str, seeds: int, count: int) -> Iterator[Outcome]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "x.csv")
        for seed, shape in cases(seeds):
            values = tuple(source(seed, shape, count).tolist())
            path.write_text("x\n" + f"{form}\n" * count % values)
            flags = [f"--shape={shape}", f"--scale={SCALE}", "--json"]
            done = subprocess.run(
                [GAMMACTL, "audit", path, *flags], capture_output=True
            )
            report = json.loads(done.stdout)
            yield report["verdict"], [check["p_value"] for check in report["checks"]]


def fails_at(rate: float, p_values: Sequence[float]) -> bool:
    return min(p_values) < rate / len(p_values)


def main(seeds: int = 600, count: int = 1_000_000, only: str = "") -> None:
    runs = {name: of_arrays(source, seeds, count) for name, source in SOURCES.items()}
    runs |= {name: of_files(*how, seeds, count // 10) for name, how in FILES.items()}
    print("| Source | Audits | Not passed | Would fail at 1% |")
    for name in (name for name in runs if only in name):
        outcomes = list(runs[name])
        failed = sum(verdict != "passed" for verdict, _ in outcomes)
        loosely = sum(fails_at(0.01, p_values) for _, p_values in outcomes)
        print(f"| {name} | {seeds} | {failed} | {loosely} |", flush=True)


if __name__ == "__main__":
    numbers: list[Any] = [int(float(argument)) for argument in sys.argv[1:3]]
    main(*numbers, *sys.argv[3:])

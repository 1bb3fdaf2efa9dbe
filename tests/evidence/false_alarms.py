"""false_alarms.py [SEEDS [COUNT [TEXT]]]

Audits correct samplers on seeds 0 to SEEDS - 1, and counts the alarms. It also gives
how often an audit would fail at the much looser rate of 1%, which shows the margin.
Arrays have COUNT values, and text a tenth of that. TEXT keeps only the sources with it
in their names.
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

# The values of another distribution, from a generator and a count, and its parameters.
Other = Callable[[np.random.Generator, int], tuple[Any, dict[str, Any]]]


def uniforms(dtype: Any, low: float = 0, high: float = 1, times: int = 1) -> Other:
    """NumPy's f32 uniforms are multiples of 2^-24, and one in 2^24 is 0."""
    return lambda rng, count: (
        (low + (high - low) * rng.random(times * count, np.float32)).astype(dtype),
        {"distribution": "uniform", "low": low, "high": high},
    )


def poisson(dtype: Any) -> Other:
    def draw(rng: np.random.Generator, count: int) -> tuple[Any, dict[str, Any]]:
        lam = 10 ** rng.uniform(-1, 4 if dtype is np.float16 else 10)
        values = rng.poisson(lam, count).astype(dtype)
        return values, {"distribution": "poisson", "lam": lam}

    return draw


def of_scipy(name: str, law: Any, **parameters: float) -> Other:
    return lambda rng, count: (
        law.rvs(count, random_state=rng),
        {"distribution": name, **parameters},
    )


def normal_f32(rng: np.random.Generator, count: int) -> tuple[Any, dict[str, Any]]:
    values = rng.standard_normal(count, np.float32) - 3
    return values, {"distribution": "normal", "loc": -3}


def dirichlet(rng: np.random.Generator, count: int) -> tuple[Any, dict[str, Any]]:
    alpha = [0.2, 1, 3, 40]
    rows = rng.dirichlet(alpha, count // len(alpha)).astype(np.float32)
    return rows, {"distribution": "dirichlet", "alpha": alpha}


def loaded(other: Other, form: str) -> Other:
    """As an f64 array that has been through text."""

    def draw(rng: np.random.Generator, count: int) -> tuple[Any, dict[str, Any]]:
        values, parameters = other(rng, count // 10)
        texts = [float(form % x) for x in values.ravel().tolist()]
        return np.reshape(texts, values.shape), parameters

    return draw


OTHERS: dict[str, Other] = {
    "Uniform, f32, 20 times as many": uniforms(np.float32, times=20),
    "Uniform from -1000 to 1, f32": uniforms(np.float32, -1000, 1),
    "Uniform, rounded to f16": uniforms(np.float16),
    "Uniform, f32 loaded from %.7g": loaded(uniforms(np.float32), "%.7g"),
    "Poisson, int64": poisson(np.int64),
    "Poisson, f32": poisson(np.float32),
    "Poisson, f16": poisson(np.float16),
    "Poisson, loaded from %.6g": loaded(poisson(np.int64), "%.6g"),
    "Negative binomial, SciPy": of_scipy(
        "negative_binomial", scipy.stats.nbinom(2.5, 0.01), n=2.5, p=0.01
    ),
    "Beta, SciPy": of_scipy("beta", scipy.stats.beta(0.5, 0.3), a=0.5, b=0.3),
    "Normal, f32": normal_f32,
    "Normal, f32 loaded from %.9g": loaded(normal_f32, "%.9g"),
    "Dirichlet rows, f32": dirichlet,
    "Dirichlet rows, loaded from %.3f": loaded(dirichlet, "%.3f"),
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


def of_others(other: Other, seeds: int, count: int) -> Iterator[Outcome]:
    for seed in range(seeds):
        values, parameters = other(np.random.default_rng(seed), count)
        report = gammad.audit(values, **parameters)
        yield report.verdict, [check.p_value for check in report.checks]


def fails_at(rate: float, p_values: Sequence[float]) -> bool:
    return min(p_values) < rate / len(p_values)


def main(seeds: int = 300, count: int = 100_000, only: str = "") -> None:
    runs = {name: of_arrays(source, seeds, count) for name, source in SOURCES.items()}
    runs |= {name: of_files(*how, seeds, count // 10) for name, how in FILES.items()}
    runs |= {name: of_others(other, seeds, count) for name, other in OTHERS.items()}
    print("| Source | Audits | Failed | Not judged | Would fail at 1% |")
    for name in (name for name in runs if only in name):
        outcomes = list(runs[name])
        failed = sum(verdict == "failed" for verdict, _ in outcomes)
        unjudged = sum(verdict.startswith("too") for verdict, _ in outcomes)
        loosely = sum(fails_at(0.01, p_values) for _, p_values in outcomes)
        print(f"| {name} | {seeds} | {failed} | {unjudged} | {loosely} |", flush=True)


if __name__ == "__main__":
    numbers: list[Any] = [int(float(argument)) for argument in sys.argv[1:3]]
    main(*numbers, *sys.argv[3:])

"""chart.py BENCHMARK.json CHART.png: draws one thread's f64 rates beside the peers'."""

import json
import sys
from pathlib import Path

from matplotlib import pyplot

SHAPES = ["0.05", "0.5", "0.8", "1.1644", "1.4164", "2.3335", "10.076", "1000"]
SAMPLERS = {
    "thread": "gammad",
    "onemkl": "oneMKL",
    "numpy": "NumPy",
    "gsl": "GSL",
    "std": "libstdc++",
    "pytorch": "PyTorch",
}


def main(results: str, chart: str) -> None:
    cases = json.loads(Path(results).read_text())["cases"]
    rates = {case["name"]: case["samples_per_second"] / 1e6 for case in cases}
    figure, axes = pyplot.subplots(figsize=(8, 3.6), constrained_layout=True)
    for rank, (who, label) in enumerate(SAMPLERS.items()):
        heights = [rates.get(f"{who}/fill/f64/{shape}", 0) for shape in SHAPES]
        places = [i + (rank - 2.5) * 0.14 for i in range(len(SHAPES))]
        if any(heights):
            axes.bar(places, heights, 0.14, label=label)
    axes.set_xticks(range(len(SHAPES)), SHAPES)
    axes.set(xlabel="Shape", ylabel="Million f64 samples/s, on one thread")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncol=2)
    figure.savefig(chart, dpi=130)


if __name__ == "__main__":
    main(*sys.argv[1:])

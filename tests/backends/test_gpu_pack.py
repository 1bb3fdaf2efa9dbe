"""The folder that goes to a machine with a GPU, here without one."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import BUILD, ROOT, environment


def test_packed_folder_runs_elsewhere(tmp_path):
    subprocess.run([ROOT / "tests/gpu/pack.sh"], check=True)
    moved = shutil.move(BUILD / "gammad-gpu", tmp_path / "some where")
    result = subprocess.run(
        [moved / "run.sh", tmp_path / "results"],
        env=environment(
            PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            BENCHMARK_FILTER="^(cpu:0/shm|numpy/fill|thread/fill)/f64/each",
        ),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    libraries = subprocess.check_output(["ldd", moved / "bin/gammad"], text=True)
    assert all(str(moved) in line for line in libraries.splitlines() if "grpc" in line)
    verdicts = (tmp_path / "results/verdicts.log").read_text()
    steps = "reference", "conformance", "in-process", "delivery", "python", "benchmark"
    for step in steps:
        assert f"{step}: passed" in verdicts

    report = json.loads((tmp_path / "results/benchmark.json").read_text())
    rates = {case["name"]: case["samples_per_second"] for case in report["cases"]}
    (ratio,) = report["ratios"]
    assert len(rates) == 3 and ratio["baseline"] == "numpy/fill/f64/each"
    assert ratio["ratio"] == rates[ratio["name"]] / rates[ratio["baseline"]]
    assert report["facts"]["numpy"].endswith("with SFC64")
    assert report["facts"]["jax"] == "not measured: there is no GPU"

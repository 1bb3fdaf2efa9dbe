"""The folder that goes to a machine with a GPU, here without one."""

import shutil
import subprocess

from harness import BUILD, ROOT, environment


def test_packed_folder_runs_elsewhere(tmp_path):
    subprocess.run([ROOT / "tests/gpu/pack.sh"], check=True)
    moved = shutil.move(BUILD / "gammad-gpu", tmp_path / "some where")
    libraries = subprocess.check_output(["ldd", moved / "bin/gammad"], text=True)
    assert all(str(moved) in line for line in libraries.splitlines() if "grpc" in line)
    result = subprocess.run(
        [moved / "run.sh", tmp_path / "results"],
        env=environment(BENCHMARK_FILTER="cpu:0/fill"),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    verdicts = (tmp_path / "results/verdicts.log").read_text()
    for step in ("reference", "conformance", "delivery", "benchmark"):
        assert f"{step}: passed" in verdicts

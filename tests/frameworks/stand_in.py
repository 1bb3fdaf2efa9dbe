"""Runs a script over the CUDA test driver, with its stand-in for CuPy."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DRIVER = ROOT / "build/test_drivers/cuda/libcuda.so.1"

# The driver runs nothing until it is awaited, and logs each launch, copy and wait.
START = """
import ctypes, os, cupy, gammad, numpy as np
log = open(os.environ["GAMMAD_TEST_COUNTERS"], "a+")
def events():
    return [line.split()[1] for line in log.read().splitlines()]
"""


def on_the_cuda_driver(script: str, folder: Path, **variables: str) -> None:
    if not DRIVER.exists():
        pytest.skip("this build has no CUDA backend: it needs nvcc")
    variables |= {
        "LD_LIBRARY_PATH": str(DRIVER.parent),
        "PYTHONPATH": f"{ROOT}/build/python:{ROOT}/tests/support/stand_ins",
        "GAMMAD_TEST_COUNTERS": str(folder / "counters"),
    }
    command = [sys.executable, "-c", START + textwrap.dedent(script)]
    subprocess.run(command, env=os.environ | variables, cwd=folder, check=True)

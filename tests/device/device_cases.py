"""device_cases.py PROGRAM: checks that a program of samples.h has the right bits."""

import subprocess
import sys
from typing import Any

import gammad
import numpy as np

EACH = 50_000
SHAPES = 0.001, 0.3, 0.999, 1, 2.3335, 300, 1e-310, 2
SCALES = 1, 1e-300, 7, 1, 0.1, 1, 1, 1e-312


def wrong_samples(*command: Any, env: dict[str, str] | None = None) -> tuple[int, bool]:
    """How many of its samples differ, and whether its self-test passed."""
    printed = subprocess.run(
        command, env=env, stdout=subprocess.PIPE, check=True
    ).stdout
    made = np.frombuffer(printed)
    start = f"seed={0xFEDCBA9876543210} stream=77 offset={2**32 - 1000}"
    rng = gammad.default_rng(position=f"gammad-position/1 algorithm=1 {start} end")
    expected = np.concatenate(
        [
            rng.gamma(shape, scale=scale, size=EACH, log=log)
            for shape, scale in zip(SHAPES, SCALES, strict=True)
            for log in (False, True)
        ]
    )
    differ = made[:-4].view("u8") != expected.view("u8")
    return int(differ.sum() + (~np.isnan(made[-4:-1])).sum()), bool(made[-1] == 1)


if __name__ == "__main__":
    wrong, passed = wrong_samples(*sys.argv[1:])
    print(f"{wrong} wrong samples; the self-test {'passed' if passed else 'FAILED'}")
    sys.exit(wrong != 0 or not passed)

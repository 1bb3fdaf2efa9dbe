#!/usr/bin/env python3
"""Times the daemon's start on Intel's real driver, with one and twelve simulated tiles.

    tests/bench/start_up.py [GAMMAD]

The driver's cache is off. Simulated tiles run no kernel, so each loads the start-up
modules with both kinds of conversions, fails its first known answer with each, and
is quarantined.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import takewhile
from pathlib import Path

SIMULATED = {
    "NEOReadDebugKeys": "1",
    # Writes the commands to files. Other values look for a simulator.
    "SetCommandStreamReceiver": "1",
    "ProductFamilyOverride": "pvc",
    "HardwareInfoOverride": "4x14x8",
    "CreateMultipleRootDevices": "6",
    "CreateMultipleSubDevices": "2",
    "NEO_CACHE_PERSISTENT": "0",
}


def start(program: Path, tiles: int) -> tuple[float, float]:
    """The seconds until it listens, and its peak of resident MiB."""
    mask = ",".join(f"{tile // 2}.{tile % 2}" for tile in range(tiles))
    env = {"ZE_AFFINITY_MASK": mask, "ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}
    began = time.monotonic()
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [program, f"--listen=unix:{folder}/socket"],
            cwd=folder,
            env=os.environ | SIMULATED | env,
            stderr=subprocess.PIPE,
            text=True,
        ) as daemon,
    ):
        try:
            lines = daemon.stderr or ()
            log = "".join(takewhile(lambda line: "is listening" not in line, lines))
            seconds = time.monotonic() - began
            status = Path(f"/proc/{daemon.pid}/status").read_text()
        finally:
            daemon.kill()
    if log.count("is quarantined: wrong samples for the known answer") != tiles:
        sys.exit(f"not all of {tiles} tiles got as far as a launch:\n{log}")
    return seconds, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def main() -> None:
    built = Path(__file__).resolve().parents[2] / "build/bin/gammad"
    program = Path(sys.argv[1]).resolve() if sys.argv[1:] else built
    turns = [(start(program, 1), start(program, 12)) for _ in range(3)]
    times = []
    for name, runs in zip(
        ("One tile", "Twelve"), zip(*turns, strict=True), strict=True
    ):
        seconds, memory = map(statistics.median, zip(*runs, strict=True))
        print(f"{name}: {seconds:.1f} s, {memory:.0f} MiB")
        times.append(seconds)
    print(f"Ratio: {times[1] / times[0]:.2f}; target: at most 2")


if __name__ == "__main__":
    main()

#!/usr/bin/python3
"""Sends a daemon a million mixed requests, and shows that it does not grow.

Usage: tests/soak.py [REQUESTS]. It needs the tree of tests/run.sh, and takes some
minutes. It fails if memory, descriptors or threads end above their early peak.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

BIN = Path(__file__).resolve().parents[1] / "build/bin"
ROUNDS = 10


def measure(pid: int) -> tuple[float, int, int]:
    """Resident MiB, descriptors and threads."""
    process = Path(f"/proc/{pid}")
    pages = int((process / "statm").read_text().split()[1])
    descriptors, threads = (len(list((process / x).iterdir())) for x in ("fd", "task"))
    return pages / 256, descriptors, threads


def soak(requests: int, folder: str) -> bool:
    address = f"unix:{folder}/socket"
    with subprocess.Popen([BIN / "gammad", "--listen", address]) as daemon:
        try:
            while daemon.poll() is None and not Path(folder, "socket").exists():
                time.sleep(0.1)
            print(f"{'REQUESTS':>9} {'MIB':>6} {'DESCRIPTORS':>12} {'THREADS':>8}")
            rows = []
            for done in range(1, ROUNDS + 1):
                load = [str(BIN / "gammad_load"), address, str(requests // ROUNDS)]
                subprocess.run(load, check=True)
                time.sleep(1)
                rows.append(measure(daemon.pid))
                line = "{:9d} {:6.1f} {:12d} {:8d}"
                print(line.format(done * requests // ROUNDS, *rows[-1]), flush=True)
        finally:
            daemon.terminate()
    # The allocator and gRPC's thread pool settle during the first half.
    early = rows[: ROUNDS // 2]
    memory, descriptors, threads = (max(row[i] for row in early) for i in range(3))
    last = rows[-1]
    return last[0] <= 1.1 * memory and last[1] <= descriptors and last[2] <= threads + 2


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary:
        flat = soak(int(float(sys.argv[1])) if sys.argv[1:] else 10**6, temporary)
    print("Flat." if flat else "FAILED: the daemon grew.")
    sys.exit(not flat)

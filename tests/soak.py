#!/usr/bin/python3
"""Sends a daemon a million mixed requests, and shows that it does not grow.

Usage: tests/soak.py [REQUESTS]. It needs the tree of tests/run.sh, and takes some
minutes. With far fewer requests the allocator may not settle, which reads as growth.
Run by root, it sends them as eight users at a time.

Resident memory alone cannot show a small leak, because two caches fill slowly. The
daemon keeps as many 1 MiB buffers as its streams have ever needed at once, and malloc
keeps freed blocks for each thread. So this fills the first at the start, turns the
second off, and judges the heap that is in use.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

BIN = Path(__file__).resolve().parents[1] / "build/bin"
ROUNDS = 10
USERS = 8
GROUP = 4242


class Usage(NamedTuple):
    """What a daemon holds. Sizes are in KiB."""

    buffers: int  # Idle ones.
    resident: int  # Without those.
    heap: int
    reserved: int
    descriptors: int
    threads: int


# How far each may end above its peak in the first half. In the second half of a million
# requests, that much heap is 0.13 bytes for each request, or 66 for each connection.
SLACK = {"resident": 1024, "heap": 64, "descriptors": 0, "threads": 2}


def measure(pid: int, log: Path) -> Usage:
    process = Path(f"/proc/{pid}")
    descriptors, threads = (len(list((process / x).iterdir())) for x in ("fd", "task"))
    resident = int(re.findall(r"VmRSS:\s*(\d+)", (process / "status").read_text())[0])
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(re.findall(r"http://\S+/metrics", log.read_text())[0]) as reply:
        metrics = dict(re.findall(r"^gammad_(\w+) (\S+)$", reply.read().decode(), re.M))
    buffers, heap, reserved = (
        int(float(metrics[f"{name}_bytes"])) // 1024
        for name in ("memory_idle", "heap", "memory")
    )
    return Usage(buffers, resident - buffers, heap, reserved, descriptors, threads)


def fill_buffer_cache(address: str) -> None:
    """With more long streams at once than the load has. Nothing reads them."""
    command = [str(BIN / "gammactl"), "sample", f"--server={address}", "--output=-"]
    command += ["--shape=2", "--count=1e12", "--seed=1", "--transport=grpc"]
    clients = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(16)]
    time.sleep(3)
    for client in clients:
        with client:
            client.kill()


def send(requests: int, address: str, folder: Path) -> None:
    """One round. The program is a copy, since the build may be closed to others."""
    program = shutil.copy(BIN / "gammad_load", folder)
    users = range(54321, 54321 + USERS) if os.geteuid() == 0 else [None]
    loads = [
        subprocess.Popen(
            [program, address, str(requests // len(users))],
            user=user,
            group=GROUP if user else None,
        )
        for user in users
    ]
    if any([load.wait() for load in loads]):
        sys.exit("FAILED: a client had an error")


def soak(requests: int, folder: Path) -> Iterator[Usage]:
    """The daemon's usage after each round."""
    address, log = f"unix:{folder}/socket", folder / "log"
    command = [str(BIN / "gammad"), f"--listen={address}", "--metrics=127.0.0.1:0"]
    if os.geteuid() == 0:
        command.append(f"--socket-group={GROUP}")
        folder.chmod(0o711)
    env = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    with (
        open(log, "w") as file,
        subprocess.Popen(command, stderr=file, env=env) as daemon,
    ):
        try:
            while not (folder / "socket").exists():
                if daemon.poll() is not None:
                    sys.exit(log.read_text())
                time.sleep(0.1)
            fill_buffer_cache(address)
            for done in range(1, ROUNDS + 1):
                send(requests // ROUNDS, address, folder)
                # The daemon keeps a model until it has gone unused for a minute.
                time.sleep(65 if done == ROUNDS else 1)
                yield measure(daemon.pid, log)
        finally:
            daemon.terminate()


def growth(rows: list[Usage]) -> list[str]:
    """What has leaked. The allocator and gRPC's threads settle in the first half."""
    early, last = rows[: len(rows) // 2], rows[-1]
    found = [f"{last.reserved} KiB stay reserved"] if last.reserved else []
    for name, slack in SLACK.items():
        more = getattr(last, name) - max(getattr(row, name) for row in early)
        if more > slack:
            found.append(f"{name} grew by {more}, where {slack} is allowed")
    return found


def main() -> None:
    requests = int(float(sys.argv[1])) if sys.argv[1:] else 10**6
    line = "{:>12}" * (1 + len(Usage._fields))
    print("Sizes are in KiB.\n" + line.format("requests", *Usage._fields))
    rows: list[Usage] = []
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        for row in soak(requests, Path(folder)):
            rows.append(row)
            print(line.format(len(rows) * requests // ROUNDS, *row), flush=True)
    if found := growth(rows):
        sys.exit("FAILED: " + "; ".join(found))
    print("Flat.")


if __name__ == "__main__":
    main()

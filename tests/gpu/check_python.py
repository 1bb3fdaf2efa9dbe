"""The Python package against a running daemon."""

import sys

import gammad
import numpy as np

SIZE = 3_000_000


def expect(same: bool, what: str) -> None:
    if not same:
        sys.exit(f"FAILED: {what}")
    print(f"passed: {what}")


def main() -> None:
    client, local = gammad.connect(), gammad.local("cpu")
    for name, shape in ("one shape", 0.5), ("many", np.geomspace(0.1, 100, SIZE)):
        served, own = (c.gamma(shape, size=SIZE, seed=1) for c in (client, local))
        expect(np.array_equal(served, own), f"the daemon's samples of {name}")


if __name__ == "__main__":
    main()

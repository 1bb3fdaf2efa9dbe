"""The requests whose results are pinned for algorithm version 1.

As a program, it prints the reference's digests of them: frozen_v1.json.
"""

import bisect
import hashlib
import json
import struct
from collections.abc import Iterator
from dataclasses import astuple

from floats import DTYPES, Dtype, deliver, encode
from moments import summarize
from philox import PhiloxWords
from sampler import sample

SHAPES = [0.001, 0.05, 0.5, 1.0, 1.1644, 2.3335, 10.076, 1000.0, 1e12]
SCALE = 0.3
SEED = 0x0123456789ABCDEF
STREAM = 0xFEDCBA9876543210
# One node of the moments' tree, with a ragged block at either end.
OFFSET = 2**40 + 100
COUNT = 16_000
EDGES = [-1000.0, -10.0, *(i / 8 for i in range(-16, 33)), 300.0, 3e11]
# The shapes and scales of the request in which each element has its own.
EACH = [(SHAPES[i % len(SHAPES)], SCALE * (1 + i % 7)) for i in range(COUNT)]
SUMMARY = struct.Struct("<3Q7d")
PLACES = struct.Struct(f"<{len(EDGES) + 1}Q")


def digests(dtype: str, log: bool, results: dict[str, list[bytes]]) -> dict[str, str]:
    return {
        f"{mode} {dtype}{' log' if log else ''}": hashlib.sha256(
            b"".join(parts)
        ).hexdigest()
        for mode, parts in results.items()
    }


def _draw(parameters: list[tuple[float, float]], log: bool) -> Iterator[float]:
    for i, (shape, scale) in enumerate(parameters):
        yield sample(PhiloxWords(SEED, STREAM, OFFSET + i), shape, scale, log, set())


def _places(values: list[float]) -> bytes:
    counts = [0] * (len(EDGES) + 1)
    for x in values:
        counts[bisect.bisect_right(EDGES, x)] += 1
    return PLACES.pack(*counts)


def _results(drawn: list[list[float]], dtype: Dtype) -> dict[str, list[bytes]]:
    *by_shape, each = ([deliver(x, dtype) for x in row] for row in drawn)
    return {
        "sample": [encode(x, dtype) for row in by_shape for x in row],
        "each": [encode(x, dtype) for x in each],
        "moments": [
            SUMMARY.pack(*astuple(summarize(OFFSET, row, set()))) for row in by_shape
        ],
        "histogram": [_places(row) for row in by_shape],
    }


def main() -> None:
    requests = [*([(shape, SCALE)] * COUNT for shape in SHAPES), EACH]
    pins: dict[str, str] = {}
    for log in False, True:
        drawn = [list(_draw(parameters, log)) for parameters in requests]
        for dtype in DTYPES:
            pins |= digests(dtype.name.lower(), log, _results(drawn, dtype))
    print(json.dumps(pins, indent=2))


if __name__ == "__main__":
    main()

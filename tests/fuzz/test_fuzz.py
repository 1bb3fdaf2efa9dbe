"""Runs each fuzzer for a fixed number of inputs, from a few valid ones."""

import io
import os
import re
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.address

BIN = Path(os.environ.get("GAMMAD_SANITIZED_BIN", "none"))


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def field(number, payload):
    return bytes([number << 3 | 2, len(payload)]) + payload


def parameter(name, value):
    return field(15, field(1, name) + b"\x11" + struct.pack("<d", value))


SHAPE, COUNT = b"\x09" + struct.pack("<d", 0.5), b"\x20\x09"
NUMBERS = struct.pack("<5d", 1e-300, 0.5, 1, 3, 1e300)
A_AND_B = parameter(b"a", 1e-300) + parameter(b"b", 2)
LAMS = field(1, b"lam") + field(2, NUMBERS[:32])
AXES = field(3, b"\x05\x02") + field(4, b"\x01\x00")
BROADCAST = field(1, b"shape") + field(2, NUMBERS) + AXES
HALVES = b"\x80\x01\x02\x92\x01\x10" + struct.pack("<2d", 0.5, 0.5)
SEEDS = {
    "request": [
        field(1, SHAPE + COUNT + field(11, b"ze:1")) + field(2, NUMBERS),
        field(1, COUNT) + field(2, NUMBERS) + field(4, NUMBERS),
        field(1, SHAPE + COUNT) + b"\x10\x07\x30\x01",
        field(1, COUNT + field(14, b"beta") + A_AND_B) + field(2, NUMBERS),
        field(1, COUNT + field(14, b"poisson")) + field(5, LAMS),
        field(1, COUNT + field(14, b"dirichlet") + b"\x92\x01\x28" + NUMBERS),
        field(1, COUNT + field(14, b"multinomial") + parameter(b"n", 99) + HALVES),
        field(1, COUNT + b"\xa2\x01" + bytes([len(BROADCAST)]) + BROADCAST),
    ],
    "model": [
        b"z = zeros(k)\nfor i in range(1, poisson(2)):\n\tz[i%k] += w[i]\nreturn z[1]",
        b"a, b = gamma(k, rate=2), t[0, 1] ** -1.5  # c\nif a > b > 0: return a, b\n"
        b"elif not a or b: a = b if a else sqrt(normal())\nreturn a, b",
        b"s = 0\nfor i in range(len(t)):\n  for j in range(poisson(w[i] * 3)):\n"
        b"    if random() < .3: continue\n    s += max(beta(1, 2), s // 2)\n"
        b"    if s > 1: break\nreturn gamma_cdf(s, 2, upper=True)",
    ],
    "lease": [b"\x02gammad1\n" + bytes(16)],
    "npy": [
        npy(np.ones(3)),
        npy(np.ones((2, 3), ">i2", "F")),
        b'"";"x"\r\n"1";0,5\r\n"2";NA\r\n',
        b"# a b\n 1 1.5D-03\n 2 2.5-103\n",
        b',0,1\n0,0.5,"a\nb"\n1,,c\n',
    ],
}


@pytest.mark.parametrize("target", SEEDS)
def test_fuzzer_finds_nothing(tmp_path, target):
    if not (BIN / f"{target}_fuzzer").exists():
        pytest.skip("tests/sanitize.sh builds and runs the fuzzers")
    for i, seed in enumerate(SEEDS[target]):
        (tmp_path / str(i)).write_bytes(seed)
    command = [BIN / f"{target}_fuzzer", "-seed=1", "-runs=200000", tmp_path]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-4000:]
    assert re.search(r"DONE +cov: \d\d", result.stderr)

"""The bfloat16 of ml_dtypes, which JAX's arrays have, as samples and parameters."""

import subprocess
from pathlib import Path

import gammad
import numpy as np
import pytest
import torch
from harness import PATIENCE, built, environment, run

SAMPLES = torch.tensor(np.random.default_rng(1).gamma(2.5, size=5000)).bfloat16()
BITS = SAMPLES.view(torch.int16).numpy().view(np.uint16)
WIDE = SAMPLES.double().numpy()

# tests/run.sh installs ml_dtypes for this interpreter.
WITH_ML_DTYPES = """
import sys, gammad, ml_dtypes, numpy as np
wide = np.load("wide.npy")
x = wide.astype(ml_dtypes.bfloat16)
np.save("narrow.npy", x)
report = gammad.audit(wide, 2.5, dtype="bfloat16")
assert report
loaded, bits = np.load("narrow.npy"), x.view("u2")
for samples, dtype in [(x, None), (loaded, None), (bits, ml_dtypes.bfloat16)]:
    assert gammad.audit(samples, 2.5, dtype=dtype).checks == report.checks
client = gammad.connect(sys.argv[1])
expected = client.gamma(wide[::2], rate=wide[0], seed=1)
assert np.array_equal(client.gamma(x[::2], rate=x[0], seed=1), expected)
"""


def test_arrays_and_files_of_ml_dtypes(daemon, tmp_path):
    np.save(tmp_path / "wide.npy", WIDE)
    subprocess.run(
        [built("venv/bin/python", "Python"), "-c", WITH_ML_DTYPES, daemon.address],
        env=environment(PYTHONPATH=Path(gammad.__file__).parents[1]),
        cwd=tmp_path,
        timeout=PATIENCE,
        check=True,
    )
    result = run("gammactl", "audit", tmp_path / "narrow.npy", "--shape=2.5")
    assert result.returncode == 0 and "5,000 bf16 values" in result.stdout
    assert np.array_equal(
        daemon.sample(shape_file=tmp_path / "narrow.npy", seed=1),
        daemon.sample(shape_file=tmp_path / "wide.npy", seed=1),
    )


def test_our_own_bits_as_parameters_are_not_taken_for_integers_in_silence(daemon):
    with gammad.connect(daemon.address) as client:
        with pytest.raises(ValueError, match=r"bits of bfloat16"):
            client.gamma(BITS)
        found = client.gamma(BITS.view("V2"), seed=1)
        assert np.array_equal(found, client.gamma(WIDE, seed=1))


def test_records_of_two_bytes_are_still_refused():
    with pytest.raises(ValueError, match="real numbers"):
        gammad.audit(BITS.view([("a", "u1"), ("b", "u1")]), 2.5)

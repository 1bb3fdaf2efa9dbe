"""The MPI example, under the mpiexec of PyPI's MPICH."""

import os
import subprocess
import sys
from pathlib import Path

import gammad
import numpy as np
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/mpi_risk.py"


@pytest.mark.parametrize("ranks, working", [(1, 1), (3, 2)])
def test_any_ranks_give_the_digits_of_one_process(ranks, working):
    # This launcher opens no port, and the ranks talk through shared memory.
    mpiexec = Path(sys.executable).with_name("mpiexec.gforker")
    local = {"UCX_TLS": "sm,self", "FI_PROVIDER": "shm"}
    done = subprocess.run(
        [mpiexec, "-n", str(ranks), sys.executable, EXAMPLE, "1e6"],
        env=os.environ | local,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    text = EXAMPLE.read_text().split('BOOK = """')[1].split('"""')[0]
    book = gammad.Model(text, lam=np.arange(1, 21) / 2, limit=50)
    risk = gammad.default_rng(42).quantiles(book, 0.999, size=1e6)
    assert (
        done.stdout
        == f"value at risk {risk.values}, expected shortfall {risk.shortfalls}\n"
    )
    assert f"from {working} ranks" in done.stderr

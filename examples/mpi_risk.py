"""A portfolio's value at risk over MPI ranks, with no daemon.

    mpiexec -n 4 python examples/mpi_risk.py 1e8

The result has the same bits on any number of ranks. Rank 0 hands out the pieces and
adds up their summaries, so no scenario leaves the rank that made it.
"""

import sys

import gammad
import numpy as np
from mpi4py import MPI
from mpi4py.futures import MPICommExecutor

# Twenty lines of business, whose claims are all more frequent in a bad year.
BOOK = """
    year = gamma(4, scale=0.25)
    total = 0
    for i in range(len(lam)):
        total += min(compound_poisson_gamma(lam[i] * year, 2), limit)
    return total
"""


def main(size: float) -> None:
    # The other ranks work inside this statement, and get no executor.
    with MPICommExecutor() as executor:
        if executor is None:
            return
        book = gammad.Model(BOOK, lam=np.arange(1, 21) / 2, limit=50)
        workers = max(MPI.COMM_WORLD.size - 1, 1)
        rng = gammad.default_rng(42).spread(executor, workers)
        risk = rng.quantiles(book, 0.999, size=size)
        print(f"value at risk {risk.values}, expected shortfall {risk.shortfalls}")
        print(f"from {len(risk.devices)} ranks", file=sys.stderr)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1e6)

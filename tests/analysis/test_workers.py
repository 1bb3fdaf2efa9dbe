"""Summaries on a Dask cluster and on executors have the bits of one process."""

import dataclasses
import os
import signal
from concurrent.futures import Future, ThreadPoolExecutor

import distributed
import gammad
import gammad.dask
import numpy as np
import pytest

BOOK = gammad.Model(
    """
    z = gamma(4, scale=0.25)
    total = 0
    for i in range(len(lam)):
        total += compound_poisson_gamma(lam[i] * z, 2)
    return z, total
    """,
    lam=[0.5, 30],
)
SUMMARIES = {
    "moments": lambda r: r.moments(2.5, rate=3, size=2e7 + 1, dtype="float32"),
    "histogram": lambda r: r.histogram(distribution="poisson", lam=9, size=1e7),
    "quantiles": lambda r: r.quantiles(0.3, [0.01, 0.999], size=1e7, log=True),
    "rows": lambda r: r.moments(
        distribution="dirichlet", alpha=[1, 2], component=1, size=5e6
    ),
    "none": lambda r: r.moments(2.5, size=0),
    "model's moments": lambda r: r.moments(BOOK, size=1e6),
    "model's histogram": lambda r: r.histogram(BOOK, size=1e6, result="total"),
    "model's quantiles": lambda r: r.quantiles(BOOK, [0.99], size=1e6),
}


def bits(result):
    if isinstance(result, dict):
        return {name: bits(one) for name, one in result.items()}
    fields = dataclasses.asdict(result) | {"devices": None}
    return {
        k: v.tobytes() if isinstance(v, np.ndarray) else repr(v)
        for k, v in fields.items()
    }


def ours():
    return gammad.default_rng(42, stream=3, offset=1001)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            memory_limit="1GB",
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("dask"),
        ) as local,
        distributed.Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("name", SUMMARIES)
def test_a_cluster_gives_the_bits_of_one_process(cluster, name):
    rng, twin = gammad.dask.default_rng(ours(), client=cluster), ours()
    assert bits(SUMMARIES[name](rng)) == bits(SUMMARIES[name](twin))
    assert rng.position == twin.position


def processes(result):
    return {int(d.partition("/")[0].rpartition(":")[2]) for d in result.devices}


def test_the_current_client_is_found_and_none_is_needed(cluster):
    rng = gammad.dask.default_rng(ours())
    here = rng.moments(2.5, size=100)
    assert here == ours().moments(2.5, size=100)
    with distributed.Client(cluster.scheduler.address) as client:
        assert processes(rng.moments(2.5, size=5e7)) == set(
            client.run(os.getpid).values()
        )


def test_arrays_are_made_on_the_cluster(cluster):
    x = gammad.dask.default_rng(ours()).sample(BOOK, (30, 20), chunks=7)["total"]
    assert np.array_equal(
        cluster.compute(x).result(), ours().sample(BOOK, (30, 20))["total"]
    )


def test_a_scenarios_error_comes_back_and_takes_no_sample(cluster):
    model = gammad.Model("return sqrt(4.5 - normal())")
    with pytest.raises(ValueError) as expected:
        ours().moments(model, size=1e7)
    rng = gammad.dask.default_rng(ours(), client=cluster)
    with pytest.raises(ValueError) as found:
        rng.moments(model, size=1e7)
    assert str(found.value) == str(expected.value) and rng.position == ours().position


def test_a_worker_that_is_killed_midway_changes_nothing(cluster):
    victim, shares = min(cluster.run(os.getpid).values()), []

    def kill_once(share):
        if not shares:
            os.kill(victim, signal.SIGKILL)
        shares.append(share)

    options = {"size": 2e7, "result": "total"}
    rng = gammad.dask.default_rng(ours(), client=cluster)
    found = rng.moments(BOOK, progress=kill_once, **options)
    assert shares[0] < 0.1 and shares == sorted(shares) and shares[-1] == 1
    assert victim not in cluster.run(os.getpid).values()
    assert bits(found) == bits(ours().moments(BOOK, **options))


@pytest.mark.parametrize("workers", [1, 7])
def test_any_executor_serves(workers):
    rng, twin = ours(), ours()
    with ThreadPoolExecutor(2) as threads:
        for name in "moments", "quantiles":
            found = SUMMARIES[name](rng.spread(threads, workers))
            assert bits(found) == bits(SUMMARIES[name](twin))
    assert rng.position == twin.position


def test_a_call_that_ends_early_cancels_its_pieces():
    class OnlyTheFirst:
        futures = []

        def submit(self, function, *arguments):
            self.futures.append(future := Future())
            if len(self.futures) == 1:
                future.set_result(function(*arguments))
            return future

    rng = ours()
    with pytest.raises(ZeroDivisionError):
        rng.spread(OnlyTheFirst(), 2).moments(2.5, size=1e15, progress=lambda _: 1 / 0)
    _, *rest = OnlyTheFirst.futures
    assert rest and all(future.cancelled() for future in rest)
    assert rng.position == ours().position


def test_bad_arguments():
    with ThreadPoolExecutor(1) as threads:
        with pytest.raises(ValueError, match="workers is 0"):
            ours().spread(threads, 0)
        with pytest.raises(ValueError, match="a queue is of this process"):
            ours().spread(threads, 1).moments(2.5, size=9, queue=1)

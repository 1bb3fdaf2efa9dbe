"""Order statistics and expected shortfalls equal those of a sort."""

import math
import signal
import subprocess
from fractions import Fraction

import gammad
import numpy as np
import pytest
from family_cases import NAMES, PARAMETERS, one_component
from harness import METRICS, PATIENCE, Daemon, environment, level_zero, wait_until
from scipy import stats

WANTED = [0.999, 0, 1e-5, 0.1, 0.5, 0.5, 0.99, 1]


def by_sorting(samples, p):
    x, p = np.sort(samples).tolist(), Fraction(str(p))
    rank = max(math.ceil(p * len(x)), 1)
    if p == 1:
        return x[-1], x[-1]
    own = (rank - p * len(x)) * Fraction(x[rank - 1])
    total = own + Fraction(sum(int(Fraction(v) * 2**1074) for v in x[rank:]), 2**1074)
    return x[rank - 1], float(total / ((1 - p) * len(x)))


@pytest.mark.parametrize(
    "name, options",
    [
        *((name, PARAMETERS[name] | one_component(name)) for name in NAMES),
        ("gamma", {"shape": 2.5, "rate": 3}),
        ("gamma", {"shape": 0.001}),
        ("gamma", {"shape": 0.5, "dtype": "float16"}),
        ("gamma", {"shape": 1, "log": True, "dtype": "float32"}),
        ("gamma", {"shape": 1e30}),
        ("uniform", {"low": 3, "high": 3}),
    ],
)
def test_they_are_exact(name, options):
    size = 10_010
    found = gammad.default_rng(1).quantiles(
        probabilities=WANTED, distribution=name, size=size, **options
    )
    x = getattr(gammad.default_rng(1), name)(size=size, **options)
    assert list(zip(found.values, found.shortfalls, strict=True)) == [
        by_sorting(x, p) for p in WANTED
    ]


def test_many_probabilities_and_few_samples():
    wanted = np.arange(1000) / 1000
    found = gammad.default_rng(2).quantiles(2, wanted, size=50_000)
    x = np.sort(gammad.default_rng(2).gamma(2, size=50_000))
    assert np.array_equal(found.values, x[np.maximum(np.arange(1000) * 50 - 1, 0)])
    narrow = gammad.default_rng(2).quantiles(2, wanted.astype("f"), size=50_000)
    assert np.array_equal(narrow.values, found.values)
    one = gammad.default_rng(2).quantiles(2, 0.3, size=1)
    assert one.values == one.shortfalls == gammad.default_rng(2).gamma(2)


@pytest.mark.parametrize("count", [100, 1000])
@pytest.mark.parametrize("size", [10_000, 3_000_000])
def test_many_quantiles_take_few_passes(count, size):
    wanted = (np.arange(count) + 0.5) / count
    for what in 2, gammad.Model("return exp(3 * normal())"):
        assert gammad.default_rng(2).quantiles(what, wanted, size=size).passes <= 4


def test_two_close_values_in_a_bin_take_no_further_pass():
    wanted = np.linspace(0.001, 0.999, 1000)
    assert gammad.default_rng(1).quantiles(2.5, wanted, size=10**8).passes <= 4


@pytest.mark.parametrize("size", [1, 5, 6, 300, 10_010, 5_000_000])
def test_an_interval_has_the_ranks_that_scipys_binomial_gives(size):
    found = gammad.default_rng(5).quantiles(2, WANTED, size=size)
    x = np.r_[-math.inf, np.sort(gammad.default_rng(5).gamma(2, size=size)), math.inf]
    for p, interval in zip(WANTED, found.intervals, strict=True):
        low, high = np.searchsorted(x, interval)
        below = stats.binom(size, p)
        assert below.cdf(low - 1) <= 0.025 >= below.sf(high - 1)
        if 0 < p < 1:
            # Beyond a standard deviation of 1,000 ranks, an end may be one further out.
            slack = int(below.std() > 1000)
            assert below.cdf(low + slack) > 0.025 < below.sf(high - 2 - slack)


def test_an_infinite_sample_makes_the_shortfall_infinite():
    found = gammad.default_rng(3).quantiles(
        1, [0.5, 1], scale=2e4, dtype="float16", size=9999
    )
    assert np.isfinite(found.values[0]) and found.values[1] == math.inf
    assert found.shortfalls.tolist() == [math.inf] * 2


@pytest.mark.parametrize(
    "wanted, size, message",
    [
        ([1.5], 9, "1.5"),
        ([math.nan], 9, "nan"),
        ([], 9, "1 to 1024"),
        ([0.5], 0, "at least one"),
        ([0.5], 2**56 + 1, "2.56"),
    ],
)
def test_bad_input_is_refused(wanted, size, message):
    with pytest.raises(ValueError, match=message):
        gammad.default_rng(1).quantiles(2, wanted, size=size)


@pytest.mark.parametrize("backend, size", [("ze", 2**24 + 77), ("cpu", 2**28 + 77)])
def test_several_devices_or_nodes_agree_with_one(daemon, backend, size):
    own = gammad.default_rng(4).quantiles(2.5, [0.99, 0.9999], size=size)
    env = level_zero(ZE_AFFINITY_MASK="0,1") if backend == "ze" else {}
    with Daemon(f"--devices={backend}", env=env) as other:
        servers = [other.address] + [daemon.address] * (backend == "cpu")
        with gammad.connect(servers) as client:
            found = client.quantiles(2.5, [0.99, 0.9999], size=size, seed=4)
    assert len(found.devices) == 2
    assert np.array_equal(
        [found.values, found.shortfalls], [own.values, own.shortfalls]
    )


class Enough(Exception):
    pass


def test_they_show_progress_and_can_be_cancelled(daemon):
    def progress(share):
        assert 0 <= share < 1
        if share > 0:
            raise Enough

    with gammad.connect(daemon.address) as client:
        for source in client, gammad.default_rng(1):
            with pytest.raises(Enough):
                source.quantiles(2, [0.5], size=2**56, progress=progress)
    daemon.wait_until_idle()


@pytest.mark.address
@pytest.mark.thread
def test_they_survive_a_restart():
    ask = {"shape": 2, "count": 2**28, "seed": 5, "probabilities": "0.999"}
    with Daemon("--devices=cpu", METRICS) as daemon:
        command = daemon.command("quantiles", retry_for=PATIENCE, **ask)
        with subprocess.Popen(
            command, env=environment(), stdout=subprocess.PIPE, text=True
        ) as client:
            # It cannot finish while stopped, so the restart falls inside its work.
            wait_until(lambda: daemon.metric("device_samples_total"), "work")
            client.send_signal(signal.SIGSTOP)
            daemon.kill()
            daemon.start()
            client.send_signal(signal.SIGCONT)
            printed = client.stdout.read()
        assert client.returncode == 0 and daemon.metric("device_samples_total") > 0
        assert printed == daemon.ctl("quantiles", **ask).stdout

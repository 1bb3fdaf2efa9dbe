"""Expected counts and default edges of the other distributions, at hard parameters."""

import math
import signal
import time

import gammad
import mpmath
import numpy as np
import pytest
import torch
from scipy import stats

COMPOUND = "compound_poisson_gamma"


def histogram(name, bins, size=1, **parameters):
    rng = gammad.default_rng(1)
    return rng.histogram(distribution=name, bins=bins, size=size, **parameters)


@pytest.mark.parametrize("lam, shape", [(1e7, 1e9), (1e12, 1e15), (3, 1e20)])
def test_a_bin_around_one_count_of_terms_has_that_counts_probability(lam, shape):
    counts = lam + np.arange(6)
    edges = (np.append(counts, lam + 6) - 0.5) * shape
    with mpmath.workdps(40):
        mean = mpmath.mpf(lam)
        exact = [
            float(mpmath.exp(n * mpmath.log(mean) - mean - mpmath.loggamma(n + 1)))
            for n in counts
        ]
    found = histogram(COMPOUND, edges, lam=lam, shape=shape).expected
    assert found == pytest.approx(exact, rel=1e-7)


@pytest.mark.parametrize("lam", [1e-4, 3, 40, 3000])
@pytest.mark.parametrize("shape", [1e-6, 0.5, 3.9, 4.5, 200, 1e5])
def test_a_compounds_tails_are_the_sums_of_all_their_terms(lam, shape):
    n = np.arange(1, 2 * lam + 200)
    weights, shapes = stats.poisson.pmf(n, lam), n * shape
    deviation = math.sqrt(lam * shape * (shape + 1))
    for x in lam * shape + deviation * np.array([-6, -1, 0.1, 2, 15]):
        if x <= 0:
            continue
        below, above = stats.gamma.cdf(x, shapes), stats.gamma.sf(x, shapes)
        # SciPy cuts its series short at such shapes.
        for i in np.flatnonzero((shapes > 1e6) & (below > 1e-30) & (below < 1e-4)):
            with mpmath.workdps(40):
                a = mpmath.mpf(shapes[i])
                front = mpmath.exp(a * mpmath.log(x) - x - mpmath.loggamma(a + 1))
            terms = np.cumprod(x / (shapes[i] + np.arange(1, 300_000)))
            below[i] = float(front) * (1 + terms.sum())
            above[i] = 1 - below[i]
        exact = math.exp(-lam) + weights @ below, weights @ above
        found = histogram(COMPOUND, [-1, x, math.inf], lam=lam, shape=shape).expected
        assert found == pytest.approx(exact, rel=1e-8, abs=0)


@pytest.mark.parametrize("df, nonc", [(0.01, 3), (5, 500), (1e5, 10)])
def test_a_noncentral_chisquares_bins_are_equally_likely_by_scipy(df, nonc):
    found = histogram("noncentral_chisquare", 64, df=df, nonc=nonc)
    exact = np.diff(np.append(stats.ncx2.cdf(found.edges[:-1], df, nonc), 1))
    assert found.expected == pytest.approx(exact, rel=1e-7)
    assert exact == pytest.approx(1 / 64, abs=3e-6)


@pytest.mark.parametrize("lam", [1e9, 1e11, 1e17, 1e24])
@pytest.mark.parametrize("shape", [0.3, 1e4])
def test_a_compound_of_very_many_terms_has_edgeworths_tails(lam, shape):
    variance = lam * shape * (shape + 1)
    skewness = variance * (shape + 2) / variance**1.5
    edges = lam * shape + math.sqrt(variance) * np.array([-3, -1, 0.5, 2])
    with mpmath.workdps(40):
        z = np.array([float(x - mpmath.mpf(lam) * shape) for x in edges])
    # A value reaches an edge from half a step below it.
    z = (z - np.spacing(edges) / 2) / math.sqrt(variance)
    exact = stats.norm.cdf(z) - stats.norm.pdf(z) * skewness * (z * z - 1) / 6
    found = histogram(COMPOUND, edges, lam=lam, shape=shape).expected
    assert found == pytest.approx(np.diff(exact), rel=1e-6)


def test_a_component_of_a_wide_row_is_a_beta():
    alpha = np.linspace(0.5, 1.5, 2**20)
    found = histogram("dirichlet", 4096, alpha=alpha, component=7)
    exact = stats.beta(alpha[7], alpha.sum() - alpha[7]).cdf(found.edges[:-1])
    assert exact == pytest.approx(np.arange(4096) / 4096, abs=2e-6)


def test_edges_are_found_while_the_caller_flushes_subnormals():
    torch.set_flush_denormal(True)
    try:
        found = histogram("chisquare", 64, df=0.002)
    finally:
        torch.set_flush_denormal(False)
    exact = stats.chi2.cdf(found.edges[-30:-1], 0.002)
    assert exact == pytest.approx(np.arange(35, 64) / 64, abs=2e-6)


def test_quantiles_of_a_compound_of_separate_lumps_are_those_of_a_sort():
    ask = {"lam": 1e7, "shape": 1e9, "size": 1000}
    x = np.sort(gammad.default_rng(1).compound_poisson_gamma(**ask))
    found = gammad.default_rng(1).quantiles(
        probabilities=np.arange(1, 101) / 100, distribution=COMPOUND, **ask
    )
    assert np.array_equal(found.values, x[9::10])


def test_the_first_pass_finds_a_quantile_of_small_counts():
    found = gammad.default_rng(1).quantiles(
        probabilities=0.5, distribution="poisson", lam=3, size=10**6
    )
    assert found.values == stats.poisson.median(3) and found.passes <= 2


class Signalled(Exception):
    pass


def test_a_signal_ends_the_search_for_edges():
    def interrupt(*_):
        raise Signalled

    ask = {"lam": 20, "shape": 0.1}
    request = gammad._core.summary_request(COMPOUND, ask, {"size": 1}, False)
    previous = signal.signal(signal.SIGPROF, interrupt)
    start = time.process_time()
    try:
        signal.setitimer(signal.ITIMER_PROF, 0.05)
        # So many would take over a minute.
        with pytest.raises(Signalled):
            gammad._core.exact_quantiles(request, 5_000_000)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    assert time.process_time() - start < 20

"""Plots show their bins, also where the density has a pole at 0."""

import gammad
import numpy as np
import pytest
import scipy.stats
from matplotlib.figure import Figure

SHAPES = [0.001, 0.1, 0.5, 0.7, 0.9]


def filled_share(axes):
    heights, edges, _ = axes.patches[0].get_data()
    return heights @ np.diff(edges) / np.ptp(axes.get_xlim()) / np.ptp(axes.get_ylim())


@pytest.mark.parametrize("shape", SHAPES)
def test_an_audits_bins_fill_a_fair_part_of_the_plot(shape):
    report = gammad.audit(np.random.default_rng(1).gamma(shape, size=10_000), shape)
    assert filled_share(report.plot(Figure().subplots(1, 2))[0]) > 0.05


@pytest.mark.parametrize("shape", SHAPES)
def test_the_bins_fill_a_fair_part_of_the_plot(daemon, shape):
    with gammad.connect(daemon.address) as client:
        histogram = client.histogram(shape, scale=3, size=10**6, seed=2)
    axes = histogram.plot(Figure().subplots())
    heights, edges, _ = axes.patches[0].get_data()
    assert filled_share(axes) > 0.05

    exact = scipy.stats.gamma(shape, scale=3)
    if axes.get_xlabel() == "log x":
        exact = scipy.stats.loggamma(shape, np.log(3))
    x, y = axes.lines[0].get_data()
    assert y[100:] == pytest.approx(exact.pdf(x[100:]))
    shares = (heights * np.diff(edges))[-8:]
    assert shares == pytest.approx(np.diff(exact.cdf(edges[-9:])), abs=0.001)

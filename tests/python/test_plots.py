"""Plots show their bins, also where the density has a pole at 0."""

import gammad
import numpy as np
import pytest
import scipy.stats
from matplotlib.figure import Figure

SHAPES = [0.001, 0.1, 0.5, 0.7, 0.9]


def filled_share(axes):
    heights, edges, _ = axes.patches[0].get_data()
    visible = np.minimum(heights, axes.get_ylim()[1])
    return visible @ np.diff(edges) / np.ptp(axes.get_xlim()) / np.ptp(axes.get_ylim())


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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name, parameters",
    [
        ("poisson", {"lam": 3}),
        ("normal", {}),
        ("beta", {"a": 0.1, "b": 0.1}),
        ("compound_poisson_gamma", {"lam": 1, "shape": 2}),
    ],
)
def test_another_distributions_bins_lie_on_the_exact_ones(name, parameters):
    rng, ask = gammad.default_rng(1), {"distribution": name, **parameters}
    report = gammad.audit(getattr(rng, name)(size=100_000, **parameters), **ask)
    audited = report.plot(Figure().subplots(1, 2))[0]
    for axes in audited, rng.histogram(size=100_000, **ask).plot(Figure().subplots()):
        (found, edges, _), (exact, _, _) = (patch.get_data() for patch in axes.patches)
        assert np.abs(found - exact) @ np.diff(edges) < 0.1
        assert filled_share(axes) > 0.02


@pytest.mark.parametrize("shape", [1e-300, 1e300])
def test_values_that_are_all_equal_are_not_plotted(shape):
    report = gammad.audit(gammad.default_rng(1).gamma(shape, size=2000), shape)
    with pytest.raises(ValueError, match="all equal"):
        report.plot(Figure().subplots(1, 2))


@pytest.mark.parametrize("lam", [1, 2])
def test_the_zeros_and_the_bin_after_them_are_both_drawn(lam):
    histogram = gammad.default_rng(1).histogram(
        distribution="compound_poisson_gamma", lam=lam, shape=20, size=100_000
    )
    axes = histogram.plot(Figure().subplots())
    for heights, edges, _ in (patch.get_data() for patch in axes.patches):
        assert heights @ np.diff(edges) == pytest.approx(31 / 32, abs=0.003)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [0.5, 1, 3])
def test_the_density_is_scipys_at_and_beyond_the_ends(shape):
    x = np.array([-1, 0, 1e-9, 2 * shape, 1e308])
    histogram = gammad.default_rng(1).histogram(shape, scale=2, size=1)
    assert histogram.density(x) == pytest.approx(scipy.stats.gamma.pdf(x, shape, 0, 2))


def test_the_density_of_a_huge_shape_is_normal():
    x = 1e26 + 1e13 * np.array([-2, 0, 0.5, 3])
    found = gammad.default_rng(1).histogram(1e26, size=1).density(x)
    assert found / scipy.stats.norm.pdf(x, 1e26, 1e13) == pytest.approx(1, rel=1e-9)

"""gammad.special against mpmath, and at its endpoints against SciPy."""

import itertools
import math

import gammad
import mpmath as mp
import numpy as np
import pytest
from accuracy import errors_at, random_errors, worst_of
from gammad.special import (
    beta_gradient,
    dirichlet_gradient,
    gamma_cdf,
    gamma_quantile,
    gamma_shape_gradient,
)
from oracle import log_slope
from scipy import stats


def assert_as_promised(errors):
    worst = worst_of(errors)
    assert {"CDF", "log CDF", "quantile", "gradient"} <= {name for name, _ in worst}
    for (name, central), error in worst.items():
        assert error < (1e-13 if name == "gradient" else 3e-14 if central else 3e-13), (
            name
        )


def test_random_points_of_the_whole_range():
    assert_as_promised(random_errors(150, seed=1))


def around(x):
    return np.nextafter(x, 0), x, np.nextafter(x, math.inf)


@pytest.mark.parametrize("a", [1e-10, 0.3, *around(1.0), 5.5, *around(12.0), 150, 1e15])
def test_both_sides_of_each_border(a):
    """docs/algorithm_special.md has the regions."""
    borders = [1.5, a + 0.5, a, math.exp(-45)]
    if a > 11:
        borders += [a * 0.3, a * 2.35, a * math.sqrt(0.5), a * math.sqrt(2)]
    if 0.01 < a < 1.1:
        borders.append(math.exp(-0.6932 / a))
    if a < 13:
        borders += [
            100 / gap for depth in (24, 48, 80) if (gap := depth - min(a, 12) - 13) > 0
        ]
    points = [x for border in borders for x in around(border)[::2]]
    assert_as_promised(
        itertools.chain(*(errors_at(float(a), float(x)) for x in points))
    )


def test_endpoints_infinities_and_nan_are_scipys():
    odd = [math.nan, -math.inf, -1.0, 0.0]
    x, a, scale = np.meshgrid(
        [*odd, 0.5, 1, 2, math.inf], [*odd, 2.5, math.inf], [*odd, 3, math.inf]
    )
    with np.errstate(all="ignore"):
        law = stats.gamma(a, scale=scale)
        for ours, options, theirs in [
            (gamma_cdf, {}, law.cdf),
            (gamma_cdf, {"upper": True}, law.sf),
            (gamma_cdf, {"log": True}, law.logcdf),
            (gamma_cdf, {"log": True, "upper": True}, law.logsf),
            (gamma_quantile, {}, law.ppf),
            (gamma_quantile, {"upper": True}, law.isf),
        ]:
            expected = theirs(x)
            np.testing.assert_allclose(
                ours(x, a, scale=scale, **options), expected, rtol=1e-13
            )
            alone = [
                ours(*one[:2], scale=one[2], **options)
                for one in zip(x.flat, a.flat, scale.flat, strict=True)
            ]
            np.testing.assert_allclose(alone, expected.ravel(), rtol=1e-13)


def test_outside_the_promised_range_results_are_still_in_order():
    sizes = np.array(
        [5e-324, 1e-310, 1e-300, 1e-20, 0.5, 12, 1e20, 1e29, 1e300, 1.7e308]
    )
    x, a = sizes[:, None], sizes
    for scale in 5e-324, 1, 1e308:
        below = gamma_cdf(x, a, scale=scale)
        assert (np.diff(below, axis=0) >= 0).all()
        assert below + gamma_cdf(x, a, scale=scale, upper=True) == pytest.approx(1)
        assert (gamma_quantile(-x, a, scale=scale, log=True, upper=True) >= 0).all()
        assert (gamma_shape_gradient(x, a, scale=scale) >= 0).all()


def test_rates_dtypes_out_and_checks():
    assert gamma_cdf(2, 1, rate=3, upper=True) == pytest.approx(math.exp(-6), rel=1e-15)
    assert gamma_cdf(1, 2, upper=[False, True]).sum() == pytest.approx(1)
    p, out = np.float32([[0.1], [0.7]]), np.empty((2, 3), "f")
    assert gamma_quantile(p, [1, 2, 3], out=out) is out
    assert np.array_equal(out, gamma_quantile(p, [1, 2, 3]).astype("f"))
    with pytest.raises(ValueError, match="element 1: shape is -2"):
        gamma_cdf(1, [1, -2], checked=True)
    with pytest.raises(ValueError, match="p is 2"):
        gamma_quantile(2, 1, checked=True)


def test_the_gradient_of_a_logarithm_whose_sample_has_underflowed():
    logs = gammad.default_rng(1).gamma(1e-4, size=20, log=True)
    assert (logs < -750).sum() > 10
    expected = [float(log_slope(1e-4, mp.exp(log_x))) for log_x in logs]
    assert gamma_shape_gradient(logs, 1e-4, log=True) == pytest.approx(
        expected, rel=1e-13
    )


@pytest.mark.parametrize("log", [False, True])
def test_the_gradients_of_a_share_are_the_chain_rules(log):
    alpha, gammas = [0.01, 2.5, 40], [mp.mpf("1e-40"), mp.mpf(3), mp.mpf(35)]
    total, logs = sum(gammas), [float(mp.log(g)) for g in gammas]
    for by, of in itertools.product(range(3), repeat=2):
        expected = log_slope(alpha[by], gammas[by]) * ((by == of) - gammas[by] / total)
        expected *= 1 if log else gammas[of] / total
        rest = float(mp.log(total - gammas[by]))
        found = dirichlet_gradient(
            logs[by], rest, alpha[by], None if by == of else logs[of], log=log
        )
        assert found == pytest.approx(float(expected), rel=1e-13, abs=0)


def test_betas_gradients_average_to_those_of_its_mean():
    rng, a, b = gammad.default_rng(2), 0.02, 0.05
    x, y = (rng.gamma(shape, size=10**6, log=True) for shape in (a, b))
    exact = b / (a + b) ** 2, -a / (a + b) ** 2
    for found, expected in zip(beta_gradient(x, y, a, b), exact, strict=True):
        assert abs(found.mean() - expected) < 6 * found.std() / 1000

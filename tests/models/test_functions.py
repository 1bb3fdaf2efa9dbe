"""A model's functions keep their error bounds, and have the right special cases."""

import itertools
import math

import gammad
import models as reference
import mpmath as mp
import numpy as np
import pytest
from gammad.special import normal_cdf, normal_quantile
from scipy import stats

ODD = [0.0, 5e-324, 1e-300, 0.3, 0.5, 1.0, 2.0, 3.0, 7.5, 1e18, 1.7e308, math.inf]
ODD += [-x for x in ODD]


def evaluate(expression, x, y):
    """Through a random index, so that the columns' kernels do the work."""
    text = f"i = floor(random() * len(xs))\nx, y = xs[i], ys[i]\nr = {expression}\n"
    model = gammad.Model(text + "return x, y, r", xs=x, ys=y)
    return set(
        zip(*gammad.default_rng(1).sample(model, 8 * len(x)).values(), strict=True)
    )


def spread(low, high, seed=1):
    return np.exp(
        np.random.default_rng(seed).uniform(math.log(low), math.log(high), 700)
    )


def signed(low, high):
    return spread(low, high) * np.resize([1, -1], 700)


@pytest.mark.parametrize(
    "expression, exact, x, y",
    [
        ("exp(x)", lambda x, _: mp.exp(x), signed(1e-3, 700), None),
        ("log(x)", lambda x, _: mp.log(x), spread(1e-320, 1e308), None),
        ("log(x)", lambda x, _: mp.log(x), 1 + signed(1e-15, 0.6), None),
        ("log1p(x)", lambda x, _: mp.log1p(x), signed(1e-18, 0.999), None),
        ("log1p(x)", lambda x, _: mp.log1p(x), spread(0.1, 1e300), None),
        ("expm1(x)", lambda x, _: mp.expm1(x), signed(1e-5, 709), None),
        ("x ** y", mp.power, spread(1e-9, 1e9, 2), signed(1e-3, 30)),
        ("x ** y", mp.power, 1 + spread(1e-12, 1e-6, 2), signed(1e3, 1e8)),
        ("x ** y", mp.power, -spread(0.01, 99, 2), np.round(signed(1, 120))),
        ("x ** y", mp.power, spread(0.71, 1.41, 2), signed(100, 2000)),
    ],
)
def test_errors_are_within_their_bounds(expression, exact, x, y):
    def excess(a, b):
        return 0 if y is None else abs(b) * min(abs(mp.log(abs(a))), 1) / 4

    with mp.workdps(50):
        errors = [
            abs(r - exact(mp.mpf(a), mp.mpf(b))) / math.ulp(r) - excess(a, b)
            for a, b, r in evaluate(expression, x, x if y is None else y)
        ]
    assert len(errors) > 600 and max(errors) < 2


@pytest.mark.parametrize(
    "expression",
    [
        f"x {word} y"
        for word in ["+", "-", "*", "/", "//", "%", "**", "<", "==", "and", "or"]
    ]
    + [
        f"{name}(x)"
        for name in ["sqrt", "exp", "log", "log1p", "expm1", "abs", "floor"]
    ]
    + ["min(x, y)", "max(x, y)"],
)
def test_special_values_are_the_references(expression):
    text, good = f"return {expression}", {}
    for x, y in itertools.product(ODD, ODD):
        try:
            (r,) = reference.Model(text, x=x, y=y).scenario(0, 0, 0)
            good[x.hex(), y.hex()] = r.hex()
            alone = gammad.default_rng().sample(gammad.Model(text, x=x, y=y))
            assert float(alone).hex() == r.hex(), (x, y)
        except reference.Failure:
            with pytest.raises(ValueError, match="NaN"):
                gammad.default_rng().sample(gammad.Model(text, x=x, y=y))
    xs, ys = ([float.fromhex(x) for x in side] for side in zip(*good, strict=True))
    for x, y, r in evaluate(expression, xs, ys):
        assert r.hex() == good[x.hex(), y.hex()], (x, y)


def test_small_whole_powers_are_exact():
    x, y = np.meshgrid([-3.0, 2, 7, 10, 0.5], np.arange(19))
    assert all(r == a**b for a, b, r in evaluate("x ** y", x.ravel(), y.ravel()))


@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize("log", [False, True])
def test_the_normal_tails_against_mpmath(upper, log):
    def tail(x):
        x = mp.mpf(-x if upper else x)
        if not log:
            return mp.ncdf(x)
        return mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x))

    points = signed(1e-3, 37)[:300]
    found = normal_cdf(points, upper=upper, log=log)
    with mp.workdps(40):
        for x, p in zip(points, found, strict=True):
            assert abs(p / tail(x) - 1) < 2e-15
            if p != 1:
                back = normal_quantile(p, upper=upper, log=log)
                slope = mp.npdf(back) / (mp.exp(tail(back)) if log else 1)
                assert abs((tail(back) - p) / slope) < 2e-15 * max(abs(back), log)


def test_the_normal_quantile_against_mpmath_where_its_formulas_meet():
    rng = np.random.default_rng(7)
    seam = 0.5 - math.sqrt(1 - 2**-9) / 2
    near_seam = seam * (1 + np.linspace(-1e-13, 1e-13, 41))
    near_median = 0.5 - 10 ** rng.uniform(-16, -1, 200)
    ps = np.concatenate([near_seam, near_median, 10 ** rng.uniform(-4, -0.31, 2000)])
    ps = np.concatenate([ps, 1 - ps])
    with mp.workdps(40):
        for p, x in zip(ps, normal_quantile(ps), strict=True):
            exact = mp.sqrt(2) * mp.erfinv(2 * mp.mpf(p) - 1)
            assert abs(x - exact) <= 2e-15 * abs(exact), p


def test_the_normal_tails_at_their_ends_are_scipys():
    x = [-math.inf, -1, 0, 0.5, 1, 2, math.inf, math.nan]
    np.testing.assert_allclose(normal_cdf(x, 1, 2), stats.norm.cdf(x, 1, 2), 1e-14)
    np.testing.assert_allclose(normal_quantile(x, 1, 2), stats.norm.ppf(x, 1, 2), 1e-14)

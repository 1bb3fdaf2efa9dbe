"""Checks the reference of gamma's tails against mpmath."""

import math
import random
import runpy
from pathlib import Path
from types import SimpleNamespace

import mpmath
import pytest
from delivery import samples
from distributions.truncated_gamma import at_uniform

# The oracle sets mpmath's precision as it loads, which other tests must not inherit.
with mpmath.workdps(mpmath.mp.dps):
    oracle = SimpleNamespace(
        **runpy.run_path(str(Path(__file__).parents[1] / "special/oracle.py"))
    )
    DIGITS = mpmath.mp.dps

# About 45 ulp. A wrong term or region costs far more.
TOLERANCE = 1e-14
POINTS = [
    *((a, x) for a in (1e-8, 0.3, 2.5, 11.9) for x in (1e-25, 0.2, 1.4, 1.6, 14, 300)),
    *((a, a * r) for a in (12, 150.5) for r in (0.1, 0.4, 0.9, 1, 1.3, 2.3, 2.4)),
    *((a, a + z * math.sqrt(a)) for a in (1e4, 1e12) for z in (-20, 0.5)),
]


@pytest.fixture(autouse=True)
def oracle_precision():
    with mpmath.workdps(DIGITS):
        yield


def value(name, *operands, log=False, trace=None):
    return samples(name, operands, 0, 0, 0, 1, log=log, trace=trace)[0]


def close(exact, tolerance=TOLERANCE):
    return pytest.approx(float(exact), rel=tolerance, abs=0)


@pytest.mark.parametrize(("a", "x"), POINTS)
def test_cdf_and_quantile_match_mpmath(a, x):
    for upper, exact in enumerate(oracle.log_tails(a, x)):
        assert value("gamma_cdf", 4 * x, a, 4, upper) == close(mpmath.exp(exact))
        assert value("gamma_cdf", 4 * x, a, 4, upper, log=True) == close(exact)
        # Near 0, x is a power of the tail, which magnifies an error by log(x) at most.
        allowed = TOLERANCE * max(1, -math.log(x))
        found = value("gamma_quantile", exact, a, 4, upper, log=True) / 4
        assert oracle.quantile_error(a, found, float(exact), upper) < allowed
        if exact < -0.5:
            p = float(mpmath.exp(exact))
            found = value("gamma_quantile", p, a, 4, upper) / 4
            assert oracle.quantile_error(a, found, mpmath.log(p), upper) < allowed


@pytest.mark.parametrize(("a", "x"), POINTS)
def test_shape_gradient_matches_mpmath(a, x):
    exact = oracle.log_slope(a, x)
    # In this corner of its region, Temme's 29 terms leave up to 5e-14 of a derivative.
    allowed = 5e-14 if a == 12 and 2 * a < x <= 2.35 * a else TOLERANCE
    assert value("gamma_shape_gradient", 4 * x, a, 4) == close(4 * x * exact, allowed)
    of_log = value("gamma_shape_gradient", math.log(x), a, 1, log=True)
    assert of_log == close(exact, allowed)


@pytest.mark.parametrize("logs", [(-3, 0.5, 1), (2.6, -1, 0.25), (-900, -901, -902)])
@pytest.mark.parametrize("a", [0.01, 12.5])
def test_dirichlet_gradient_matches_the_chain_rule(logs, a):
    own, other, third = map(mpmath.exp, logs)
    rest = float(mpmath.log(other + third))
    slope = oracle.log_slope(a, own)
    share = own / (own + mpmath.exp(rest))
    for log_other, component, of_log in (
        (math.inf, share, (1 - share) * slope),
        (logs[1], share * other / own, -share * slope),
    ):
        operands = logs[0], rest, a, log_other
        assert value("dirichlet_gradient", *operands, log=True) == close(of_log)
        assert value("dirichlet_gradient", *operands) == close(component * of_log)


@pytest.mark.parametrize(
    ("a", "low", "high"),
    [(2.5, 0.4, 9), (0.3, 1e-40, 1e-30), (2.5, 1e4, 2e4), (150.5, 1, 20), (7, 5, 5.01)],
)
def test_truncation_inverts_the_weighted_tails(a, low, high):
    upper = low > a
    ends = [mpmath.exp(oracle.log_tails(a, x)[upper]) for x in (low, high)]
    for u in 2**-53, 0.25, 1 - 2**-53:
        x, log_x = (at_uniform(u, a, low, high, 1, log, set()) for log in (False, True))
        goal = mpmath.log((1 - u) * ends[0] + u * ends[1])
        assert oracle.quantile_error(a, x, goal, upper) < TOLERANCE
        assert log_x == close(mpmath.log(x))


def test_halley_settles_in_few_steps():
    """Run pytest with -s to see the count."""
    rng = random.Random(1)
    trace = set()
    for _ in range(6000):
        # Half of the cases are ordinary, where the guesses are at their worst.
        shapes, depths = rng.choice([((-10, 15), (-15, 15)), ((-2, 2), (-1, 2))])
        a, log_p = 10 ** rng.uniform(*shapes), -(10 ** rng.uniform(*depths))
        value("gamma_quantile", log_p, a, 1, rng.getrandbits(1), log=True, trace=trace)
    most = max(n for n in range(9) if f"settles after {n}" in trace)
    print(f"the most steps of Halley's method: {most}")
    assert "step cap" not in trace and most <= 4

"""Checks the formulas of docs/algorithm_family.md against mpmath."""

import functools
import itertools
import math
from collections.abc import Iterator

import mpmath
import pytest
from composition import half
from distributions import beta, dirichlet, f, standard_t
from floats import LARGEST, SMALLEST
from known import Request
from mpmath import mpf
from parts import (
    ROOT_2PI,
    derive,
    deviance,
    envelope,
    gamma_part,
    normal_part,
    stirling,
)
from philox import PhiloxWords

EPS = 2.0**-52
SHAPES = (SMALLEST, 1e-300, 1e-20, 0.001, 0.02, 0.5, 1.0, 7.3, 1e20, LARGEST)


@pytest.fixture(autouse=True)
def precision() -> Iterator[None]:
    with mpmath.workprec(160):
        yield


@functools.cache
def log_factorial(k: int) -> mpf:
    return mpmath.loggamma(k + 1)


def log_probabilities(mean: float, counts: list[int]) -> Iterator[tuple[int, mpf]]:
    log_mean = mpmath.log(mean)
    return ((k, k * log_mean - mean - log_factorial(k)) for k in counts)


def counts_around(mean: float) -> list[int]:
    """Counts within 10 standard deviations: all of them up to a mean of 100."""
    spacing = max(math.sqrt(mean) / 10, 1)
    steps = (*range(-100, -30, 10), *range(-30, 30), *range(30, 101, 10))
    if mean <= 100:
        steps = range(-100, 101)
    return [k for i in steps if (k := int(mean) + round(i * spacing)) >= 0]


def margins(mean: float, height: float, squeeze: float) -> tuple[float, float]:
    """The largest acceptance ratio, and the least over the squeeze where that applies.

    For one count the ratio rises with abs(u), so its extremes are at the ends of the
    count's interval of u, or at 0 if the interval holds it.
    """
    a, b, _, _ = envelope(mean)

    def size_of_u(x: float) -> float:
        """The abs(u) at which (2 a r + b) u is x."""
        linear = 2 * a + b / 2 + abs(x)
        return abs(x) / (linear + math.sqrt(linear * linear - 2 * b * abs(x)))

    most, least = 0.0, math.inf
    for k, log_probability in log_probabilities(mean, counts_around(mean)):
        x = (k - int(mean)) - (mean % 1 + 0.43)
        inner, outer = sorted((size_of_u(x), size_of_u(x + 1)))
        inner = 0 if x <= 0 < x + 1 else inner
        factor = math.exp(log_probability) / height
        most = max(most, factor * (a / (0.5 - outer) ** 2 + b))
        if inner <= 0.43:
            least = min(least, factor * (a / (0.5 - inner) ** 2 + b) / squeeze)
    return most, least


def test_poisson_envelope_is_above_the_density_and_squeeze_below() -> None:
    small = [10 + i / 20 for i in range(300)]
    large = [25 * (1e18 / 25) ** ((i / 200) ** 2) for i in range(201)]
    for mean in 14.05, 30.86, *small, *large:
        _, _, height, squeeze = envelope(mean)
        most, least = margins(mean, height, squeeze)
        assert 0.97 < most <= 1 <= least < math.inf, mean
        assert 1 - 1 / height <= 0.26


def published_margins(mean: float) -> tuple[float, float]:
    _, b, _, _ = envelope(mean)
    return margins(mean, 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2))


def test_published_poisson_constants_cross_the_density() -> None:
    assert 1.005 < published_margins(14.05)[0] < 1.006
    assert 0.993 < published_margins(30.86)[1] < 0.995


def test_root_2pi_is_the_nearest_f64() -> None:
    assert float(mpmath.sqrt(2 * mpmath.pi)) == ROOT_2PI


@pytest.mark.parametrize(
    "mean",
    [10.0, 14.05, 37.9, 99.5, 1234.56, 1e6 + 0.3, 1e10, 2.0**52 - 0.5, 1e18, 1e20],
)
def test_stirling_and_deviance_give_the_log_probability(mean: float) -> None:
    far = [int(mean * ratio) for ratio in (0.1, 0.7, 0.71, 1.41, 1.42, 5)]
    counts = [k for k in counts_around(mean) + far if k > 0]
    for k, exact in log_probabilities(mean, counts):
        delta = (k - int(mean)) - mean % 1
        loss = stirling(float(k)) + deviance(mean, float(k), delta, set())
        root = mpmath.log(2 * mpmath.pi * k) / 2
        assert abs(loss + root + exact) <= 16 * EPS * max(loss, 1), k


def assert_close(x: float, exact: mpf, error: mpf) -> None:
    """x is within the error of the exact value, or is what that overflows to."""
    if math.isinf(x):
        assert exact * math.copysign(1, x) + error >= LARGEST
    else:
        assert abs(x - exact) <= error + SMALLEST


def relative_error(t: mpf) -> mpf:
    """A few roundings, and that of the exponent t, which matters only in its range."""
    return EPS * (8 + min(abs(t), 4096))


def indices(count: int) -> list[PhiloxWords]:
    return [PhiloxWords(1, 2, i) for i in range(count)]


def two_gammas(words: PhiloxWords, a: float, b: float) -> tuple[mpf, mpf]:
    """The ratio of the two g, and the logarithm of the rest of the ratio."""
    (first, second), (third, fourth) = words.draw(0), words.draw(1)
    g1, m1 = gamma_part(words, a, first, third, 0, set())
    g2, m2 = gamma_part(words, b, second, fourth, 1, set())
    return mpf(g1) / g2, (mpf(m1) - m2) * 2**64


@pytest.mark.parametrize("a", SHAPES)
def test_beta_matches_its_formula(a: float) -> None:
    for b, words in itertools.product(SHAPES, indices(12)):
        ratio, t = two_gammas(derive(words, beta.FAMILY), a, b)
        against = mpmath.exp(-t) / ratio
        request = Request("", (a, b))
        exact = 1 / (1 + against)
        x = beta.sample(words, request, set())
        assert 0 <= x <= 1
        assert_close(x, exact, exact * relative_error(t))
        exact = -mpmath.log1p(against)
        x = beta.sample(words, request._replace(log=True), set())
        assert x <= 0
        assert_close(x, exact, EPS * 8 * -exact + min(-exact, 1) * relative_error(t))


@pytest.mark.parametrize("dfnum", SHAPES)
def test_f_matches_its_formula(dfnum: float) -> None:
    for dfden, words in itertools.product(SHAPES, indices(12)):
        a, b = half(dfnum), half(dfden)
        ratio, t = two_gammas(derive(words, f.FAMILY), a, b)
        request = Request("", (dfnum, dfden))
        exact = ratio * b / a * mpmath.exp(t)
        assert_close(f.sample(words, request, set()), exact, exact * relative_error(t))
        exact = mpmath.log(ratio * b / a) + t
        x = f.sample(words, request._replace(log=True), set())
        assert_close(x, exact, EPS * 4 * (1 + abs(exact) + abs(t)))


@pytest.mark.parametrize("df", SHAPES)
def test_t_matches_its_formula(df: float) -> None:
    for words in indices(100):
        own = derive(words, standard_t.FAMILY)
        (first, second), (_, fourth) = own.draw(0), own.draw(1)
        z = normal_part(own, first, 0, set())
        g, m = gamma_part(own, half(df), second, fourth, 1, set())
        t = mpf(m) * 2**64
        exact = z / mpmath.sqrt(g * mpmath.exp(t) / half(df))
        x = standard_t.sample(words, Request("", (df,)), set())
        assert_close(x, exact, abs(exact) * 8 * EPS)


@pytest.mark.parametrize("width", [1, 2, 3, 19])
@pytest.mark.parametrize(
    "alpha",
    [
        (0.5, 1.0, 2.5, 0.05),
        (0.001, 0.002, 0.0015, 0.0),
        (1e-300, 3e-300, 0.0, 1e-20),
        (SMALLEST, 2 * SMALLEST, SMALLEST, 0.0),
        (LARGEST, 0.5, 1e300, LARGEST),
        (1e20, 1.0, 0.01, 1e-300),
    ],
)
def test_dirichlet_matches_its_formula(alpha: tuple[float, ...], width: int) -> None:
    request = Request("", alpha, width=width)
    for words in indices(60 // width):
        drawn = dirichlet.gammas(words, request, set())
        largest = max(m for _, m in drawn)
        ts = [(mpf(m) - largest) * 2**64 for _, m in drawn]
        weights = [g * mpmath.exp(t) for (g, _), t in zip(drawn, ts, strict=True)]
        row = dirichlet.row(words, request, set())
        logs = dirichlet.row(words, request._replace(log=True), set())
        for k, w in enumerate(weights):
            if w == 0:
                assert (row[k], logs[k]) == (0, -math.inf)
                continue
            others = [j for j in range(width) if j != k and weights[j]]
            against = mpmath.fsum(weights[j] for j in others) / w
            heaviest = max(others, key=weights.__getitem__, default=k)
            error = relative_error(ts[k]) + relative_error(ts[heaviest])
            assert_close(row[k], 1 / (1 + against), error / (1 + against))
            exact = -mpmath.log1p(against)
            # The weights are held times 2^-64, so small ones underflow early.
            lost = width * mpf(SMALLEST) * 2**64 / max(weights)
            assert_close(
                logs[k], exact, EPS * 8 * -exact + min(-exact, 1) * error + lost
            )

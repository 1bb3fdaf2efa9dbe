"""Checks the reference of every distribution but gamma against independent sources."""

import itertools
import math
import pkgutil
import random
from fractions import Fraction

import binomial_part
import distributions
import make_vectors
import mpmath
import numpy as np
import part_branches
import pytest
from delivery import module_of, samples
from distributions.uniform import top_below
from floats import BF16, DTYPES, F16, F32, F64, I64, LARGEST, SMALLEST, encode
from moments import summarize
from parts import gamma_part, normal_part
from poisson_part import ROOT_2PI, deviance, envelope, poisson_part, stirling
from scaling import log1p
from scipy import special, stats

# test_reference.py checks gamma, and test_tails.py the functions.
NAMES = [
    m.name
    for m in pkgutil.iter_modules(distributions.__path__)
    if not m.name.startswith(("gamma", "normal_", "dirichlet_"))
]
COUNT = 3000
# Of one comparison. With fewer than 100, a sound reference fails for one seed in 1,000.
LEVEL = 1e-5
# Dvoretzky, Kiefer and Wolfowitz's bound, which also holds for a CDF with steps.
DISTANCE = math.sqrt(math.log(2 / LEVEL) / (2 * COUNT))


def draw(name, values, count=COUNT, dtype=F64, log=False):
    return np.array(samples(name, values, 1, 0, 0, count, dtype, log))


def distance(x, cdf):
    """The largest gap between two CDFs, on both sides of each sample."""
    points, counts = np.unique(x, return_counts=True)
    after = np.cumsum(counts) / len(x)
    before = after - counts / len(x)
    below = cdf(np.nextafter(points, -np.inf))
    return np.abs(np.concatenate([after - cdf(points), before - below])).max()


def compound_cdf(lam, shape, scale):
    def cdf(x):
        n = np.arange(1, 200)[:, None]
        sums = stats.poisson.pmf(n, lam) * stats.gamma.cdf(x, n * shape, scale=scale)
        return math.exp(-lam) * (x >= 0) + sums.sum(axis=0)

    return cdf


EXACT = [
    ("exponential", (2.5,), stats.expon(scale=2.5).cdf),
    *(("chisquare", (df,), stats.chi2(df).cdf) for df in (0.3, 7)),
    *(("inverse_gamma", (a, 3), stats.invgamma(a, scale=3).cdf) for a in (0.2, 4)),
    *(("beta", v, stats.beta(*v).cdf) for v in ((0.3, 0.6), (0.05, 3), (400, 2))),
    *(("standard_t", (df,), stats.t(df).cdf) for df in (0.3, 1, 5, 1e6)),
    *(("f", v, stats.f(*v).cdf) for v in ((0.5, 1.5), (3, 11), (700, 1))),
    ("normal", (-2, 3), stats.norm(-2, 3).cdf),
    ("uniform", (-2, 3), stats.uniform(-2, 5).cdf),
    ("uniform", (-LARGEST, LARGEST), lambda x: (x / LARGEST + 1) / 2),
    *(("poisson", (m,), stats.poisson(m).cdf) for m in (0.3, 9.99, 10, 14.05, 1e4)),
    # The Berry-Esseen bound on the error of this CDF is below 1e-9.
    ("poisson", (1e18,), stats.norm(1e18, 1e9).cdf),
    *(
        ("negative_binomial", v, stats.nbinom(*v).cdf)
        for v in ((0.4, 0.02), (5, 0.3), (1000, 0.9))
    ),
    *(
        ("binomial", v, stats.binom(*v).cdf)
        for v in (
            (1, 0.3),
            (19, 0.5),
            (20, 0.5),
            (45, 0.8),
            (10**9, 1e-8),
            (10**6, 0.6),
        )
    ),
    ("binomial", (2**62, 0.75), stats.norm(3 * 2.0**60, math.sqrt(3) * 2**29).cdf),
    *(("noncentral_chisquare", v, stats.ncx2(*v).cdf) for v in ((0.4, 1), (3, 50))),
    ("noncentral_chisquare", (3, 0), stats.chi2(3).cdf),
    *(
        ("compound_poisson_gamma", v, compound_cdf(*v))
        for v in ((1.5, 0.4, 3), (30, 2, 0.5))
    ),
    ("truncated_gamma", (1, 2, 5, 2), stats.truncexpon(1.5, 2, 2).cdf),
]


@pytest.mark.parametrize(
    ("name", "values", "cdf"), EXACT, ids=[f"{n}{v}" for n, v, _ in EXACT]
)
def test_samples_follow_the_exact_cdf(name, values, cdf):
    assert distance(draw(name, values), cdf) < DISTANCE


@pytest.mark.parametrize(
    ("name", "values"),
    [(n, v) for n, v, _ in EXACT if "log" in module_of(n).OUTPUTS]
    + [("dirichlet", (0.1, 0, 2, 0.5))],
    ids=str,
)
def test_log_output_is_the_log_of_the_sample(name, values):
    with np.errstate(divide="ignore"):
        expected = np.log(draw(name, values, 200))
    logs = draw(name, values, 200, log=True)
    np.testing.assert_allclose(logs, expected, rtol=1e-14, atol=1e-14)


def test_logs_at_tiny_parameters_follow_their_limits():
    # As a goes to 0, -a log(gamma(a)) becomes exponential, with an error of order a.
    a = 1e-300
    laplace = stats.laplace.cdf
    for name, values, cdf in (
        ("inverse_gamma", (a, 1), stats.expon.cdf),
        ("beta", (a, 2), lambda x: stats.expon.sf(-x)),
        ("f", (2 * a, 2 * a), laplace),
    ):
        assert distance(a * draw(name, values, log=True), cdf) < DISTANCE


@pytest.mark.parametrize("alpha", [(0.2, 1, 3), (0.5, 0, 2, *[0.3] * 14)], ids=len)
def test_dirichlet_rows_have_beta_margins_and_sum_to_1(alpha):
    rows = draw("dirichlet", alpha).reshape(COUNT, len(alpha))
    assert np.abs(rows.sum(axis=1) - 1).max() <= len(alpha) * 2**-52
    assert ((rows == 0) == (np.array(alpha) == 0)).all()
    for group in [0], [-1], [0, 2]:
        a = sum(alpha[k] for k in group)
        margin = stats.beta(a, sum(alpha) - a)
        assert distance(rows[:, group].sum(axis=1), margin.cdf) < DISTANCE


@pytest.mark.parametrize("n", [7, 500])
def test_multinomial_rows_have_binomial_margins_and_sum_to_n(n):
    pvals = 0.2, 0, 0.7, 0.03, 0.07, 0
    rows = draw("multinomial", (*pvals, n)).reshape(COUNT, len(pvals))
    assert (rows.sum(axis=1) == n).all() and not rows[:, [1, 5]].any()
    for group in [0], [4], [0, 3], [2, 4]:
        margin = stats.binom(n, sum(pvals[k] for k in group))
        assert distance(rows[:, group].sum(axis=1), margin.cdf) < DISTANCE


def test_logs_near_0_keep_their_digits():
    rows = draw("dirichlet", (1e30, 2), 100).reshape(-1, 2)
    logs = draw("dirichlet", (1e30, 2), 100, log=True).reshape(-1, 2)
    np.testing.assert_allclose(logs[:, 0], -rows[:, 1], rtol=1e-15)
    assert (
        distance(-1e30 * draw("beta", (1e30, 2), log=True), stats.gamma(2).cdf)
        < DISTANCE
    )
    for r in np.geomspace(1e-300, 1e3, 500).tolist():
        assert abs(log1p(r) - mpmath.log1p(r)) <= 3 * math.ulp(log1p(r))


def test_families_have_their_own_words_and_gamma_shares_its_with_two():
    numbers = [getattr(module_of(name), "FAMILY", 0) for name in NAMES]
    assert sorted(numbers) == [0, 0, *range(3, 17)]
    assert (draw("exponential", (3,), 50) == draw("gamma", (1, 3), 50)).all()
    assert (draw("chisquare", (0.6,), 50) == draw("gamma", (0.3, 2), 50)).all()
    pair = draw("inverse_gamma", (3, 1)), draw("gamma", (3, 1))
    assert stats.spearmanr(*pair).pvalue > LEVEL


POSITIVE = (SMALLEST, 1e-308, 1e-20, 0.001, 1.0, 1e20, LARGEST)
MEANS = (-0.0, 10.0, *POSITIVE)
SIGNED = (-LARGEST, -1.0, -SMALLEST, 0.0, SMALLEST, 1.0, LARGEST)
EXTREMES = {
    "exponential": [POSITIVE],
    "chisquare": [POSITIVE],
    "inverse_gamma": [POSITIVE, POSITIVE],
    "beta": [POSITIVE, POSITIVE],
    "dirichlet": [POSITIVE, POSITIVE, (0.0, SMALLEST, LARGEST)],
    "standard_t": [POSITIVE],
    "f": [POSITIVE, POSITIVE],
    "normal": [SIGNED, POSITIVE],
    "uniform": [SIGNED, SIGNED],
    "poisson": [MEANS],
    "negative_binomial": [POSITIVE, (SMALLEST, 1e-20, 0.5, 1 - 2**-53, 1.0)],
    "binomial": [(-0.0, 1.0, 20.0, 2.0**62), (0.0, SMALLEST, 0.5, 1 - 2**-53, 1.0)],
    "multinomial": [(0.0, SMALLEST, 1e-20), (1.0,), (0.0, 1e-6), (0.0, 9.0, 2.0**53)],
    "noncentral_chisquare": [POSITIVE, MEANS],
    "compound_poisson_gamma": [MEANS, POSITIVE, (SMALLEST, 1.0, LARGEST)],
    "truncated_gamma": [POSITIVE, (0.0, 0.5), (1.0, math.inf), (SMALLEST, LARGEST)],
}


@pytest.mark.parametrize("name", NAMES)
def test_extreme_parameters_stay_in_the_support(name):
    outputs = module_of(name).OUTPUTS
    lowest = -math.inf if name in ("standard_t", "normal", "uniform") else 0
    highest = 1 if name in ("beta", "dirichlet") else math.inf
    for values in itertools.product(*EXTREMES[name]):
        if name == "uniform" and values[0] > values[1]:
            continue
        # A NaN fails every comparison.
        x = draw(name, values, 12)
        assert ((lowest <= x) & (x <= highest)).all(), values
        if "int64" in outputs:
            assert (x == np.floor(x)).all() and not np.signbit(x).any(), values
        if "log" in outputs:
            assert (draw(name, values, 12, log=True) <= math.log(highest)).all(), values


def test_top_matches_a_list_of_the_dtype():
    codes = np.arange(2**16, dtype=np.uint32)
    halves = codes.astype(np.uint16).view(np.float16)
    for dtype, every in (F16, halves), (BF16, (codes << 16).view(np.float32)):
        grid = np.unique(every[np.isfinite(every)]).astype(float)
        points = [*grid[::61], *grid[-2:], *SIGNED, 2.0**-14, -(2.0**-14)]
        for high in (float(x * r) for x in points for r in (1, 1 - 2**-53, 0.999)):
            assert top_below(high, dtype) == grid[grid < high].max(initial=-np.inf)
    for high in 0.0, 1.0, -1.0, 2.0**-126, -(2.0**-126), 3.0:
        below = np.nextafter(np.float32(high), np.float32(-np.inf))
        assert top_below(high, F32) == below
    for high in SIGNED:
        assert top_below(high, F64) == math.nextafter(high, -math.inf)


@pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: dtype.name)
def test_uniform_stays_below_high(dtype):
    step = 2.0**-dtype.precision
    x = draw("uniform", (1 - 2 * step, 1), 200, dtype)
    assert set(x) == {1 - 2 * step, 1 - step}


@pytest.mark.parametrize("dtype", DTYPES[1:], ids=lambda dtype: dtype.name)
def test_uniform_stays_above_a_low_that_rounds_down(dtype):
    step = 2.0**-dtype.precision
    x = draw("uniform", (1 - 2.9 * step, 1), 200, dtype)
    assert set(x) == {1 - 2 * step, 1 - step}


def test_int64_is_the_same_count():
    counts = draw("poisson", (1e18,), 50, I64)
    data = b"".join(encode(x, I64) for x in counts)
    assert np.frombuffer(data, "<i8").tolist() == draw("poisson", (1e18,), 50).tolist()
    with pytest.raises(OverflowError):
        draw("poisson", (1e19,), 1, I64)


def test_outputs_that_do_not_exist_are_refused():
    with pytest.raises(ValueError, match="no log"):
        draw("normal", (0, 1), log=True)
    with pytest.raises(ValueError, match="no int64"):
        draw("beta", (1, 1), dtype=I64)


def exact_log_probability(k, mean):
    with mpmath.workprec(200):
        return k * mpmath.log(mean) - mean - mpmath.loggamma(k + 1)


def test_poisson_log_probability_matches_mpmath():
    rng = random.Random(1)
    pairs = [(k, mean) for k in range(1, 80) for mean in (10.0, 14.05, 33.3)]
    for mean in np.geomspace(10, 1e18, 200).tolist():
        steps = [rng.uniform(-9, 9) * math.sqrt(mean) for _ in range(6)]
        steps += [rng.uniform(-0.9, 3) * mean]
        pairs += [(max(int(mean) + int(step), 1), mean) for step in steps]
    with mpmath.workprec(200):
        assert float(mpmath.sqrt(2 * mpmath.pi)) == ROOT_2PI
        for k, mean in pairs:
            delta = float(k - Fraction(mean))
            bound = stirling(float(k), set()) + deviance(float(k), delta, mean, set())
            root = mpmath.sqrt(2 * mpmath.pi * k)
            exact = -exact_log_probability(k, mean) - mpmath.log(root)
            # The far branch subtracts two numbers of up to 7 times the result's size.
            assert abs(bound - exact) <= 32 * 2**-52 * max(exact, 1), (k, mean)


def acceptance_range(hull, centre, steps, log_probability):
    """The highest chance of acceptance at these steps, and the squeeze region's lowest.

    A step comes from an interval of u, in which the chance grows with abs(u).
    """
    a, b, height, _ = hull

    def u_at(x):
        c = 2 * a + b / 2 + np.abs(x)
        return x / (c + np.sqrt(c * c - 2 * b * np.abs(x)))

    def chance(u):
        return np.exp(log_probability) * (a / (0.5 - u) ** 2 + b) / height

    start = steps - centre
    left, right = u_at(start), u_at(start + 1)
    outer = np.maximum(-left, right)
    inner = np.maximum(np.maximum(left, -right), 0)
    return chance(outer).max(), chance(inner)[inner <= 0.43].min()


def acceptance_ranges():
    """Each mean with its range. Beyond these steps the chance only falls."""
    dense = [14.05, *np.arange(10, 60, 0.01), *np.geomspace(60, 1e6, 500)]
    for mean in map(float, dense):
        reach = int(12 * math.sqrt(mean)) + 20
        steps = np.arange(max(-reach, -int(mean)), reach)
        k = int(mean) + steps
        logs = k * math.log(mean) - mean - special.gammaln(k + 1)
        yield mean, *acceptance_range(envelope(mean), mean % 1 + 0.43, steps, logs)
    # Here neighbouring steps differ little, and f64 would lose the probability.
    for mean in np.geomspace(1e6, 1e18, 25).tolist():
        steps = (np.linspace(-6, 6, 401) * math.sqrt(mean)).astype(int)
        logs = [exact_log_probability(int(mean) + s, mean) for s in steps.tolist()]
        logs = np.array(logs, float)
        yield mean, *acceptance_range(envelope(mean), mean % 1 + 0.43, steps, logs)


def test_poisson_envelope_covers_and_squeeze_stays_under_every_probability():
    for mean, highest, lowest in acceptance_ranges():
        a, b, height, squeeze = envelope(mean)
        assert squeeze <= lowest <= highest <= 1, mean
        assert 1 - 1 / height <= 0.26, mean
        # The squeeze comes before the test for a negative k.
        assert mean + 0.43 - (2 * a / 0.07 + b) * 0.43 >= 0, mean


def exact_binomial_log(k, n, q):
    with mpmath.workprec(250):
        k, n, q = map(mpmath.mpf, (k, n, q))
        ways = mpmath.loggamma(n + 1) - mpmath.loggamma(k + 1)
        ways -= mpmath.loggamma(n - k + 1)
        return ways + k * mpmath.log(q) + (n - k) * mpmath.log1p(-q)


def large_binomials():
    """Means of 10 and more, up to the most trials."""
    for n in map(int, np.geomspace(20, 2.0**62, 24).round()):
        for q in np.geomspace(10.01 / n, 0.5, 4).tolist():
            yield min(n, 2**62), min(q, 0.5)


def test_binomial_log_probability_matches_mpmath():
    for n, q in large_binomials():
        mean, exact_mean = n * q, n * Fraction(q)
        for z in -9, -3, -0.4, 0, 1, 5, 12:
            k = min(max(int(exact_mean) + int(z * math.sqrt(mean)), 0), n)
            values = n, mean, k, n - k, k - exact_mean
            bound = binomial_part.log_bound(*map(float, values), set())
            with mpmath.workprec(250):
                spread = 2 * mpmath.pi * k * (n - k) / n if 0 < k < n else 1
                exact = exact_binomial_log(k, n, q) + mpmath.log(spread) / 2
                assert abs(bound - exact) <= 32 * 2**-52 * max(-exact, 1), (n, q, k)


def binomial_steps():
    """Laws, with the steps that matter and their log probabilities."""
    for n in *range(20, 120), *np.geomspace(120, 1e6, 40).astype(int).tolist():
        means = {*np.arange(10, min(n / 2, 40), 0.05), *np.geomspace(10, n / 2, 30)}
        for q in (min(mean / n, 0.5) for mean in map(float, means)):
            base, reach = int(n * Fraction(q)), int(12 * math.sqrt(n * q)) + 20
            k = np.arange(max(base - reach, 0), min(base + reach, n) + 1)
            yield n, q, k - base, stats.binom.logpmf(k, n, q)
    for n, q in large_binomials():
        base = int(n * Fraction(q))
        steps = np.unique((np.linspace(-6, 6, 121) * math.sqrt(n * q)).astype(int))
        steps = [s for s in steps.tolist() if 0 <= base + s <= n]
        logs = [exact_binomial_log(base + s, n, q) for s in steps]
        yield n, q, np.array(steps), np.array(logs, float)


def test_binomial_envelope_covers_and_squeeze_stays_under_every_probability():
    for n, q, steps, logs in binomial_steps():
        a, b, height, squeeze = hull = binomial_part.envelope(float(n), q)
        centre = float(n * Fraction(q) % 1) + 0.5
        highest, lowest = acceptance_range(hull, centre, steps, logs)
        assert squeeze <= lowest <= highest <= 1, (n, q)
        assert 1 - 1 / height <= 0.3, (n, q)
        # The squeeze comes before the test for a count from 0 to n.
        assert n * q - 0.5 - (2 * a / 0.07 + b) * 0.43 >= 0, (n, q)


class Repeating:
    """Words that are the same at every draw, and note the draws' numbers."""

    def __init__(self, first, second):
        self.pair = first, second
        self.numbers = set()

    def draw(self, n):
        self.numbers.add(n)
        return self.pair


ONES = 2**64 - 1


def test_poisson_sum_ends_in_the_far_tail_at_the_largest_uniform():
    taken = set()
    for mean in np.linspace(0.01, math.nextafter(10, 0), 500).tolist():
        k = poisson_part(Repeating(ONES, 0), mean, 0, taken)
        assert stats.poisson.sf(k, mean) < 1e-14 and stats.poisson.pmf(k, mean) > 1e-18
    assert taken == {"poisson 0: sum stalls", "poisson 0: sum reached later"}


@pytest.mark.parametrize("part", [0, 1])
def test_parts_give_up_within_their_own_words(part):
    # The far corner of a wedge, and the far end of Poisson's envelope, always fail.
    w = ONES - 500
    for give_up, expected in (
        (lambda words: normal_part(words, w, part, set()), 0),
        (lambda words: gamma_part(words, 2.0, w, 0, part, set()), (2 - 1 / 3, 0)),
        (lambda words: poisson_part(words, 14.05, part, set()), 14),
    ):
        words = Repeating(ONES, w)
        assert give_up(words) == expected
        assert words.numbers == set(range(128 * part + 2, 128 * part + 66))


def test_known_answers_reach_their_branches():
    by_any = set()
    for name in NAMES:
        module, taken = module_of(name), set()
        for request in module.REQUESTS:
            trace = set()
            values = make_vectors.delivered(module, request, trace)
            assert len(values) <= 2048
            summarize(request.offset, values, trace)
            assert set(request.reaches) - trace == set(), (name, request.name)
            taken |= trace
        assert module.BRANCHES - taken == set(), name
        dtypes = {*DTYPES, I64} if "int64" in module.OUTPUTS else set(DTYPES)
        assert {request.dtype for request in module.REQUESTS} == dtypes
        assert any(r.log for r in module.REQUESTS) == ("log" in module.OUTPUTS)
        assert any(r.offset + r.samples == 2**56 for r in module.REQUESTS)
        by_any |= taken
    assert part_branches.KNOWN - by_any == set()

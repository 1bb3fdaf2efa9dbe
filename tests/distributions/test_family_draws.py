"""Every distribution, through `default_rng`."""

import itertools
import math
import runpy

import delivery
import floats
import numpy as np
import pytest
from family_cases import (
    CASES,
    COUNTS,
    NAMES,
    PARAMETERS,
    POSITIVE,
    ROWS,
    draw,
    one_component,
    rng_at,
)
from gammad import default_rng
from harness import ROOT, run
from scipy import integrate, stats

LARGEST = np.finfo(float).max
EXTREMES = [5e-324, 1e-310, 1e-300, 1e-40, 1e-3, 1.0, 14.05, 1e15, 1e40, 1e300, LARGEST]


def within(found, chance, size):
    """Six standard errors, which a right sampler passes but once in 5e8."""
    return abs(found - chance) <= 6 * math.sqrt(chance * (1 - chance) / size)


def test_those_are_all_the_distributions():
    listed = run("gammactl", "distributions").stdout.splitlines()[1:]
    assert {line.split()[0] for line in listed if line} >= {"gamma", *NAMES}
    assert len({line.split()[0] for line in listed if "  " in line}) == len(NAMES) + 1


@pytest.mark.parametrize("name", NAMES)
def test_the_bits_are_the_references(name):
    where = 2**63 + 5, 2**40 + 3, 2**56 - 40
    values = np.hstack(list(PARAMETERS[name].values())).tolist()
    forms = [("float64", floats.F64, False), ("float16", floats.F16, False)]
    if name in POSITIVE:
        forms.append(("float32", floats.F32, True))
    for dtype, its_dtype, log in forms:
        made = draw(rng_at(*where), name, size=40, dtype=dtype, log=log)
        expected = delivery.samples(name, values, *where, 40, its_dtype, log)
        assert made.ravel().tolist() == expected


def exact_cdf(name, law, x):
    if name == "compound_poisson_gamma":
        n = np.arange(1, 60)[:, None]
        terms = stats.poisson(2).pmf(n) * stats.gamma(n * 0.5, scale=3).cdf(x)
        return math.exp(-2) * (x > 0) + terms.sum(0)
    if name == "truncated_gamma":
        whole = stats.gamma(2.5, scale=3).cdf
        return (whole(np.clip(x, 1, 30)) - whole(1)) / (whole(30) - whole(1))
    return law.cdf(np.ceil(x) - 1 if name in COUNTS else x)


@pytest.mark.parametrize("name, parameters, law", CASES, ids=NAMES)
def test_counts_and_their_expectations_agree_with_scipy(name, parameters, law):
    size, options = 3_000_000, parameters | one_component(name)
    found = default_rng(1).histogram(distribution=name, size=size, bins=64, **options)
    shares = np.diff([0, *exact_cdf(name, law, found.edges[1:-1]), 1])
    assert found.expected == pytest.approx(shares * size, rel=1e-7)
    assert found.below == found.above == 0
    assert stats.chisquare(found.counts, shares * size).pvalue > 1e-7
    x = draw(default_rng(1), name, size=size, **one_component(name))
    assert np.array_equal(found.counts, np.histogram(x, found.edges)[0])
    moments = default_rng(1).moments(distribution=name, size=size, **options)
    assert moments.mean == pytest.approx(x.mean(), rel=1e-9)
    assert (moments.min, moments.max) == (x.min(), x.max())


@pytest.mark.parametrize("name", NAMES)
def test_one_value_an_array_and_arrays_of_parameters_agree(name):
    whole, rng = draw(default_rng(3), name, size=(4, 5)), default_rng(3)
    assert whole.dtype == (np.int64 if name in COUNTS else np.float64)
    alone = [draw(rng, name) for _ in range(20)]
    assert np.array_equal(np.reshape(alone, whole.shape), whole)
    assert rng.position == rng_at(3, offset=20).position
    arrays = {
        k: np.tile(v, (4, 5, 1)) if k == ROWS.get(name) else np.full((4, 5), v)
        for k, v in PARAMETERS[name].items()
    }
    assert np.array_equal(draw(default_rng(3), name, **arrays), whole)
    out = np.empty(whole.shape, np.float32)
    assert draw(default_rng(3), name, out=out) is out
    assert out == pytest.approx(whole, rel=2e-7)


def valid_extremes(name):
    keys = list(PARAMETERS[name])
    values = EXTREMES if len(keys) < 4 else EXTREMES[::2]
    for chosen in itertools.product(values, repeat=len(keys)):
        p = dict(zip(keys, chosen, strict=True))
        if name == "binomial":
            p["n"] = float(min(math.floor(p["n"]), 2**62))
        if p.get("p", 1) <= 1 and p.get("low", 0) < p.get("high", math.inf):
            yield p


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ROWS])
def test_no_valid_parameters_give_nan(name):
    cases = list(valid_extremes(name))
    arrays = {key: np.array([[p[key]] for p in cases]) for key in cases[0]}
    for dtype, log in itertools.product(
        ["float64", "float16"], {False, name in POSITIVE}
    ):
        x = draw(
            default_rng(4), name, size=(len(cases), 300), dtype=dtype, log=log, **arrays
        )
        assert not np.isnan(x).any(), cases[np.isnan(x).any(1).argmax()]
        assert log or name in ("normal", "standard_t") or (x >= 0).all()
        if "low" in arrays and dtype == "float64" and not log:
            assert ((x >= arrays["low"]) & (x <= arrays["high"])).all()


def test_dirichlet_rows_of_any_concentrations_add_up_to_one():
    alpha = np.array(list(itertools.product([0.0, *EXTREMES], repeat=3))[1:])
    x = default_rng(5).dirichlet(alpha, size=(20, len(alpha)))
    assert x.sum(-1) == pytest.approx(1, abs=1e-15)
    assert (x[:, alpha == 0] == 0).all()
    logs = default_rng(5).dirichlet(alpha, size=(20, len(alpha)), log=True)
    assert np.exp(logs) == pytest.approx(x, rel=1e-12, abs=1e-300)


@pytest.mark.parametrize("width", [1, 1_000_003])
def test_a_dirichlet_row_may_be_of_any_width(width):
    x = default_rng(6).dirichlet(np.full(width, 0.3), size=2)
    assert x.shape == (2, width)
    assert [math.fsum(row) for row in x] == pytest.approx(
        [1, 1], abs=width * 2**-57 + 2**-53
    )
    assert (
        width == 1
        or stats.kstest(x[1], stats.beta(0.3, 0.3 * (width - 1)).cdf).pvalue > 1e-7
    )
    last = default_rng(6).dirichlet(np.full(width, 0.3), size=2, component=width - 1)
    assert np.array_equal(last, x[:, -1])


@pytest.mark.parametrize(
    "a, dtype, middle", [(0.01, "float32", 0.0040), (0.001, "float64", 4.05e-4)]
)
def test_a_beta_of_tiny_parameters_has_no_mass_at_a_half(a, dtype, middle):
    x = default_rng(7).beta(a, a, size=4_000_000, dtype=dtype)
    assert within(np.mean((x > 0.4) & (x < 0.6)), middle, x.size)
    assert within(np.mean(x > 0.5), 0.5, x.size)


def test_other_hard_cases():
    rng, size = default_rng(8), 1_000_000
    assert np.count_nonzero(rng.beta(1e-49, 1e-40, size=size)) <= 2
    assert rng.beta(1000, 1000, size=size).var() == pytest.approx(1.249e-4, rel=0.009)
    x = rng.dirichlet([0.001] * 3, size=size)
    assert x.max(1).min() > 0.34
    assert all(within(np.mean(x.argmax(1) == k), 1 / 3, size) for k in range(3))
    for lam in 14.05, 1e15, 9e18:
        assert (rng.poisson(lam, size=size) - int(lam)).var() == pytest.approx(
            lam, rel=0.009
        )


def test_a_zero_in_an_array_of_shapes_gives_zero():
    rng = default_rng(9)
    assert rng.gamma([0.0]).tolist() == [0]
    assert rng.gamma([0, 1], log=True)[0] == -math.inf
    assert rng.dirichlet([0, 2, 0]).tolist() == [0, 1, 0]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("bad", [math.nan, -math.inf])
def test_a_bad_parameter_is_refused_by_name_and_value(name, bad):
    rng = default_rng(1)
    for key, good in PARAMETERS[name].items():
        if (name, key, bad) == ("truncated_gamma", "low", -math.inf):
            continue
        for value in [[1, bad]] if key == ROWS.get(name) else [bad, [good, bad]]:
            with pytest.raises(ValueError, match=f"{key} is {bad}"):
                draw(rng, name, **{key: value})
    assert rng.position == default_rng(1).position


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda r: r.poisson(1e19), ValueError, "lam is 1e.19.*int64"),
        (lambda r: r.poisson([1, 1e19]), ValueError, "element 1.*int64"),
        (lambda r: r.negative_binomial(1e10, 1e-10), ValueError, "int64"),
        (lambda r: r.uniform(2, 1), ValueError, "low must be at most high"),
        (lambda r: r.truncated_gamma(2, low=3, high=3), ValueError, "empty"),
        (lambda r: r.dirichlet([[1, 2], [0, 0]]), ValueError, "row 1"),
        (lambda r: r.dirichlet([]), ValueError, "width"),
        (lambda r: r.dirichlet(2.0), ValueError, "one for each component"),
        (lambda r: r.dirichlet([1, 2], component=2), ValueError, "component is 2"),
        (lambda r: r.beta(1, 2, component=0), ValueError, "component"),
        (lambda r: r.beta(1, 2, dtype="int64"), ValueError, "counts"),
        (lambda r: r.normal(log=True), ValueError, "log"),
        (
            lambda r: r.moments(distribution="dirichlet", alpha=[1, 2], size=9),
            ValueError,
            "component",
        ),
        (
            lambda r: r.moments(2, distribution="beta", a=1, b=1, size=9),
            ValueError,
            "it takes a, b",
        ),
        (
            lambda r: r.moments(distribution="cauchy", size=9),
            ValueError,
            "one of: gamma",
        ),
        (lambda r: r.exponential(3.0), TypeError, r"exponential\(scale=3.0\)"),
        (lambda r: r.normal(0, 2, 10), TypeError, r"normal\(loc, scale=2, size=...\)"),
        (lambda r: r.truncated_gamma(2, 1, 3), TypeError, "low=..., high=..."),
    ],
)
def test_what_cannot_be_done_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call(default_rng(1))


def test_only_gammas_aliases_share_its_random_bits():
    gamma = default_rng(2).gamma
    assert np.array_equal(
        default_rng(2).exponential(scale=3, size=99), gamma(1, scale=3, size=99)
    )
    assert np.array_equal(
        default_rng(2).chisquare(5, size=99),
        default_rng(2).gamma(2.5, scale=2, size=99),
    )
    size = 200_000
    own = [name for name in NAMES if name not in ("exponential", "chisquare")]
    columns = [
        draw(default_rng(2), name, size=size, **one_component(name)) for name in own
    ]
    ranks = stats.rankdata([default_rng(2).gamma(2.5, size=size), *columns], axis=1)
    for scores in ranks, np.abs(ranks - size / 2):
        apart = np.corrcoef(scores) - np.eye(len(ranks))
        assert np.abs(apart).max() < 6 / math.sqrt(size)


def test_a_position_covers_draws_of_mixed_distributions():
    rng = default_rng(3)
    for taken, name in enumerate(NAMES):
        assert rng.position == rng_at(3, offset=7 * taken).position
        saved = default_rng(position=rng.position)
        assert np.array_equal(draw(rng, name, size=7), draw(saved, name, size=7))


@pytest.mark.parametrize(
    "name", ["cir_bond", "dirichlet_gibbs", "particles", "sobol_inversion"]
)
def test_an_example_agrees_with_its_closed_form(name):
    with pytest.raises(SystemExit) as ended:
        runpy.run_path(str(ROOT / f"examples/{name}.py"))
    assert ended.value.code == 0


def test_a_far_and_narrow_interval_is_sampled_by_its_own_density():
    x = default_rng(4).truncated_gamma(3, low=1e6, high=1e6 + 2, size=200_000) - 1e6
    assert stats.kstest(x, stats.truncexpon(2).cdf).pvalue > 1e-7
    x = (
        default_rng(4).truncated_gamma(0.5, low=1e-200, high=4e-200, size=200_000)
        * 1e200
    )
    mean = integrate.quad(math.sqrt, 1, 4)[0] / 2
    assert abs(x.mean() - mean) < 6 * x.std() / math.sqrt(x.size)

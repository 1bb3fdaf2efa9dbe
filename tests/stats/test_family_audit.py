"""The audit of the other distributions: on NumPy's samples, and planted faults."""

import gammad
import numpy as np
import pytest
from family_cases import CASES, NAMES, draw

SIZE = 200_000


def causes(x, name, **parameters):
    return [f.cause for f in gammad.audit(x, distribution=name, **parameters).findings]


@pytest.fixture
def numpy():
    return np.random.default_rng(1)


@pytest.mark.parametrize("name, parameters, law", CASES, ids=NAMES)
def test_it_passes_right_samples_from_any_source(numpy, name, parameters, law):
    sources = [
        draw(gammad.default_rng(1), name, size=SIZE, dtype=dtype)
        for dtype in (None, "float32", "float16")
    ]
    if law is not None:
        theirs = law.rvs(SIZE, random_state=numpy)
        sources += [theirs, np.round(theirs, 5)]
    for x in sources:
        report = gammad.audit(x, distribution=name, **parameters)
        assert report, f"{x.dtype}: {report}"


@pytest.mark.parametrize(
    "name, parameters",
    [
        ("beta", {"a": 0.001, "b": 0.001}),
        ("beta", {"a": 0.5, "b": 0.003}),
        ("standard_t", {"df": 0.01}),
        ("inverse_gamma", {"shape": 0.002}),
        ("poisson", {"lam": 0.001}),
        ("poisson", {"lam": 1e15}),
        ("normal", {"loc": -1e6, "scale": 1}),
        ("compound_poisson_gamma", {"lam": 1e7, "shape": 1e9}),
        ("compound_poisson_gamma", {"lam": 45, "shape": 1e20}),
    ],
)
def test_it_passes_hard_cases(name, parameters):
    x = getattr(gammad.default_rng(2), name)(size=SIZE, **parameters)
    assert causes(x, name, **parameters) == []


def test_the_lumps_of_a_compound_explain_their_own_ties_only(numpy):
    x = numpy.gamma(numpy.poisson(40, 5000) * 1e7).astype("f4")
    assert causes(x, "compound_poisson_gamma", lam=40, shape=1e7) == []
    x = np.append(x[:2500], numpy.choice(x[:2500], 2500))
    ask = {"lam": 40, "shape": 1e7, "rate": 3}
    assert (
        causes(x.astype("f8") / 3, "compound_poisson_gamma", **ask)[0] == "too_few_bits"
    )


def test_samples_that_stay_at_their_dtypes_largest_value_are_right():
    ask = {"shape": 1e5, "high": 1e6}
    x = gammad.default_rng(1).truncated_gamma(size=2000, dtype="float16", **ask)
    assert (x == 65504).all() and causes(x, "truncated_gamma", **ask) == []


def test_it_names_a_beta_made_from_gammas_that_had_underflowed(numpy):
    x, y = np.maximum(numpy.gamma(0.001, size=(2, SIZE)), np.finfo(float).tiny)
    report = gammad.audit(x / (x + y), distribution="beta", a=0.001, b=0.001)
    assert "point_mass" in [f.cause for f in report.findings] and "equal 0.5," in str(
        report
    )


def test_it_names_a_clamped_beta():
    x = gammad.default_rng(3).beta(0.01, 2, size=SIZE, dtype="float32")
    assert causes(np.maximum(x, np.finfo("f").tiny), "beta", a=0.01, b=2) == [
        "point_mass"
    ]


def test_it_rejects_a_normal_in_poissons_place(numpy):
    x = numpy.normal(100, 10, SIZE)
    assert causes(x.round(), "poisson", lam=100) == ["wrong_distribution"]
    assert "not_whole" in causes(x, "poisson", lam=100)


def test_wrong_counts_and_a_constant_are_not_blamed_on_the_wrong_cause(numpy):
    assert causes(numpy.poisson(6, SIZE), "poisson", lam=3) == ["wrong_distribution"]
    assert causes(np.zeros(SIZE), "normal", scale=0) == ["too_coarse"]


def test_it_names_the_faults_that_it_names_for_gamma(numpy):
    x = numpy.standard_normal(SIZE)
    assert causes(np.tile(x[:4096], 40), "normal") == ["repeated_output"]
    assert causes(x.astype("f").astype("d"), "normal") == ["too_few_bits"]
    assert causes(np.sort(x), "normal") == ["correlated"]
    assert causes(np.append(x, -9), "normal") == ["impossible_value"]
    assert causes(np.append(x, -np.inf), "normal") == ["infinite"]
    assert causes(x[:500], "normal") == ["too_small"]
    assert causes((x + 1e9).astype("f"), "normal", loc=1e9) == ["too_coarse"]
    assert causes(numpy.exponential(3, SIZE), "exponential", rate=3) == [
        "rate_as_scale"
    ]
    assert causes(np.append(numpy.random(SIZE), -1), "beta", a=1, b=1) == ["negative"]


def test_it_judges_the_component_that_is_named(numpy):
    x = numpy.dirichlet([1, 2, 3], SIZE)
    report = gammad.audit(x, distribution="dirichlet", alpha=[1, 3, 2], component=0)
    assert str(report) == "Passed, for component 0."
    assert causes(x, "dirichlet", alpha=[1, 3, 2], component=1) == [
        "wrong_distribution"
    ]
    with pytest.raises(ValueError, match="rows must have 2 values"):
        causes(x, "dirichlet", alpha=[1, 2])

"""The audit passes what sound samplers do differently from ours, and no more."""

import json

import gammad
import numpy as np
import pytest
import torch
from harness import run

SIZE = 100_000


@pytest.fixture
def numpy():
    return np.random.default_rng(1)


def causes(x, name, **parameters):
    return [f.cause for f in gammad.audit(x, distribution=name, **parameters).findings]


def through_text(values, form):
    return np.array([float(form % x) for x in values.tolist()])


def test_one_f32_uniform_may_be_zero(numpy):
    x = numpy.random(2_000_000, np.float32)
    x[5] = 0
    assert causes(x, "uniform") == []
    assert causes(-x[:SIZE], "uniform", low=-1, high=0) == []
    x[5] = -1e-9
    assert causes(x[:SIZE], "uniform") == ["impossible_value"]
    x[:50] = 0
    assert "point_mass" in causes(numpy.permutation(x[:SIZE]), "uniform")
    assert causes(np.append(numpy.random(SIZE), 0), "uniform") == ["impossible_value"]


def test_a_zero_is_allowed_only_where_the_density_reaches_it(numpy):
    for df, expected in (2, []), (30, ["impossible_value"]):
        x = np.append(numpy.chisquare(df, SIZE), 0).astype("f4")
        assert causes(x, "chisquare", df=df) == expected


@pytest.mark.parametrize("low, high", [(0, 1), (-1, 1), (-1000, 1), (100, 101)])
def test_uniforms_on_a_grid_or_rounded_up_to_their_bound(numpy, low, high):
    torch.manual_seed(1)
    for x in (
        low + (high - low) * numpy.random(SIZE, np.float32),
        numpy.uniform(low, high, SIZE).astype("f2"),
        torch.empty(SIZE, dtype=torch.half).uniform_(low, high),
    ):
        assert causes(x, "uniform", low=low, high=high) == []


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2"])
def test_wrong_uniforms_still_fail(numpy, dtype):
    for x in numpy.beta(1, 1.05, SIZE), 0.98 * numpy.random(SIZE):
        assert causes(x.astype(dtype), "uniform") == ["wrong_distribution"]
    coarse = numpy.integers(64, size=SIZE) / 64
    assert causes(coarse.astype(dtype), "uniform")


def test_a_truncated_sample_may_be_rounded_past_its_bounds(numpy):
    x = numpy.gamma(2.5, size=SIZE)
    x = torch.from_numpy(x[(x > 1.095) & (x < 2.31)]).bfloat16()
    assert x.min().item() < 1.095 and x.max().item() > 2.31
    assert causes(x, "truncated_gamma", shape=2.5, low=1.095, high=2.31) == []


def test_faults_of_negative_values_have_their_cause(numpy):
    x = numpy.normal(-100, 1, SIZE)
    assert causes(np.resize(x[:4096], SIZE), "normal", loc=-100) == ["repeated_output"]
    widened = x[:1000].astype("f4").astype("f8")
    assert causes(widened, "normal", loc=-100) == ["too_few_bits"]


@pytest.mark.parametrize("lam, digits", [(1e9, 6), (1e6, 6), (1e5, 4)])
def test_counts_that_were_saved_with_few_digits(numpy, lam, digits):
    x = through_text(numpy.poisson(lam, SIZE), f"%.{digits}g")
    report = gammad.audit(x, distribution="poisson", lam=lam)
    assert report and report.saved_with == f"{digits} significant digits"
    assert causes(x, "poisson", lam=lam + lam**0.5 / 4) == ["wrong_distribution"]


@pytest.mark.parametrize("lam", [3, 80, 900])
def test_exact_counts_are_not_said_to_be_rounded(numpy, lam):
    x = numpy.poisson(lam, 2000).astype(np.uint16)
    report = gammad.audit(x, distribution="poisson", lam=lam)
    assert report and report.saved_with is None


def test_values_that_saving_made_equal_are_too_coarse(numpy):
    x = through_text(numpy.gamma(1e15, size=2000), "%.6g")
    assert gammad.audit(x, 1e15).verdict == "too coarse"
    assert causes(x, "poisson", lam=1e15) == ["too_coarse"]
    assert gammad.audit(x, 2e15).verdict == "failed"


def test_counts_that_were_made_in_f32(numpy, tmp_path):
    x = numpy.poisson(1e10, SIZE).astype("f4")
    assert causes(x, "poisson", lam=1e10) == []
    assert causes(x.astype("i8"), "poisson", lam=1e10) == ["too_few_bits"]
    np.savetxt(tmp_path / "x.txt", x, "%d")
    flags = "--distribution=poisson", "--lam=1e10", "--json"
    report = json.loads(run("gammactl", "audit", tmp_path / "x.txt", *flags).stdout)
    assert report["passed"] and report["dtype"] == "f32"


def test_f32_values_that_were_loaded_from_text(numpy):
    x = through_text(numpy.random(SIZE, np.float32), "%.9g")
    report = gammad.audit(x, distribution="uniform")
    assert report and report.dtype == "f32"
    assert causes(x, "uniform", dtype="float64") == ["too_few_bits"]


def test_a_mask_is_never_dropped(numpy):
    x = np.ma.masked_greater(numpy.gamma(2, size=(2, 1000)), 3)
    bits = np.ma.array(np.full(x.shape, 0x4000, np.uint16), mask=x.mask)
    for samples, dtype in (x, None), ([*x], None), ([*x[0]], None), (bits, "bfloat16"):
        with pytest.raises(ValueError, match="masked"):
            gammad.audit(samples, 2, dtype=dtype)


@pytest.mark.parametrize(
    "arguments, named",
    [
        ({"shape": 2, "component": 0}, "component"),
        ({"shape": 2, "log": True}, "log"),
        ({"shape": 2, "a": 1}, "'a'"),
        ({"shape": 2, "dtype": "int64"}, "int64|i64"),
        ({"distribution": "uniform", "shape": 2}, "shape"),
        ({"distribution": "normal", "rate": 2}, "rate"),
        ({"distribution": "dirichlet", "alpha": [1, 1], "component": 2}, "component"),
    ],
)
def test_no_argument_is_ignored(numpy, arguments, named):
    with pytest.raises((TypeError, ValueError), match=named):
        gammad.audit(numpy.random(2000), **arguments)

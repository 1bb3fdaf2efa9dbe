"""Faults that users have reported against other samplers, through a real daemon.

Bounds are five standard errors. The cases that need the sampler's insides are in
kernels/: an f32 pow (elementary_test.cc), and uniforms of 0 or 1 and the cost of a
large shape (scripted_test.cc). Those about devices are in test_devices.py.
"""

import math
from fractions import Fraction

import numpy as np
import pytest
from harness import NUMPY_TYPES, widen

SEED = 1


def duplicates(values):
    return len(values) - len(np.unique(values))


def assert_moments(moments, shape, scale=1):
    n = moments["count"]
    assert abs(moments["mean"] / scale - shape) < 5 * math.sqrt(shape / n)
    error = math.sqrt((2 * shape**2 + 6 * shape) / n)
    assert abs(moments["variance"] / scale**2 - shape) < 5 * error


def assert_share(count, total, share):
    assert abs(count - share * total) <= 5 * math.sqrt(total * share * (1 - share))


def share_below(shape, log_limit):
    """P(X < limit) for a limit far below 1."""
    return math.exp(shape * log_limit - math.lgamma(shape + 1))


@pytest.mark.parametrize("shape", [1.1644, 1.4164, 2.3335, 10.076])
def test_reference_experiment(daemon, shape):
    assert_moments(daemon.moments(shape=shape, rate=1, count="1e7", seed=SEED), shape)


def test_output_does_not_repeat(daemon):
    values = daemon.sample(shape=2.3335, count="1e7", seed=SEED)
    assert duplicates(values) <= 2
    assert duplicates(np.resize(values[:114_688], 10**6)) > 2


@pytest.mark.parametrize(
    "other", [{"offset": 10**6}, {"seed": SEED + 1}, {"stream": 1}, {"seed": None}]
)
def test_calls_do_not_overlap(daemon, other):
    spec = {"shape": 0.5, "count": 10**6, "seed": SEED}
    first, second = daemon.sample(**spec), daemon.sample(**spec | other)
    assert abs(np.corrcoef(first, second)[0, 1]) < 5 / 1000
    assert len(np.intersect1d(first, second)) == 0


def test_calls_without_a_seed_differ_and_can_be_repeated(daemon):
    first, second = (daemon.moments(shape=2, count=1000) for _ in range(2))
    assert first["mean"] != second["mean"]
    for result in (first, second):
        assert result["seed"] < 2**53
        assert daemon.moments(shape=2, count=1000, seed=result["seed"]) == result


def test_rate_is_not_taken_for_scale(daemon):
    spec = {"shape": 1, "count": "1e7", "seed": SEED}
    assert_moments(daemon.moments(rate=3, **spec), 1, 1 / 3)
    assert_moments(daemon.moments(scale=3, **spec), 1, 3)
    assert daemon.moments(rate=3, **spec) == daemon.moments(scale=1 / 3, **spec)


def test_boost_has_f64_resolution(daemon):
    assert duplicates(daemon.sample(shape=0.5, count="2e7", seed=SEED)) <= 2


@pytest.mark.parametrize("shape", [0.05, 0.01, 0.001])
@pytest.mark.parametrize(
    "dtype, half_smallest", [("f64", -1075), ("f32", -150), ("f16", -25)]
)
def test_share_of_zeros_is_the_distributions(daemon, shape, dtype, half_smallest):
    moments = daemon.moments(shape=shape, dtype=dtype, count="1e7", seed=SEED)
    assert_share(moments["zeros"], 1e7, share_below(shape, half_smallest * math.log(2)))


def test_subnormals_are_not_clamped(daemon):
    values = daemon.sample(shape=0.001, count="1e6", seed=SEED)
    assert round(np.mean(values == 0), 2) in (0.47, 0.48)
    smallest_normal = np.finfo(np.float64).tiny
    below = share_below(0.001, math.log(smallest_normal))
    assert_share(np.sum(values < smallest_normal), 1e6, below)
    assert np.any((values > 0) & (values < smallest_normal))


def test_scale_is_applied_before_underflow(daemon):
    moments = daemon.moments(shape=0.001, scale=1e100, count="1e7", seed=SEED)
    share = share_below(0.001, -1075 * math.log(2) - math.log(1e100))
    assert round(share, 3) == 0.377
    assert_share(moments["zeros"], 1e7, share)


def test_large_shape_keeps_its_low_bits(daemon):
    n = 10**7
    # Pairs that share a value of f64's grid, under a normal density.
    expected = n**2 / 2 * np.spacing(1e12) / (2 * math.sqrt(math.pi * 1e12))
    assert round(expected, -1) == 1720
    found = duplicates(daemon.sample(shape=1e12, count=n, seed=SEED))
    assert abs(found - expected) < 5 * math.sqrt(expected)


def test_log_is_taken_before_underflow(daemon):
    moments = daemon.moments(shape=0.001, log=True, count="1e7", seed=SEED)
    assert moments["infinities"] == 0
    assert abs(moments["mean"] + 1000.576) < 5 * 1000 / math.sqrt(1e7)
    assert abs(math.sqrt(moments["variance"]) - 1000.001) < 5 * 1000 * math.sqrt(2e-7)


@pytest.mark.parametrize("shape", [5e-324, 1e-300, 1, 1e300, 1.7976931348623157e308])
@pytest.mark.parametrize("scale", [5e-324, 1, 1.7976931348623157e308])
@pytest.mark.parametrize("log", [False, True])
def test_no_extreme_gives_nan(daemon, shape, scale, log):
    values = daemon.sample(shape=shape, scale=scale, log=log, count=5000, seed=SEED)
    assert np.all(values < np.inf if log else values >= 0)


def test_nothing_asked_for(daemon):
    assert daemon.sample(shape=2, count=0).shape == (0,)
    none = daemon.moments(shape=2, count=0)
    assert (none["count"], none["mean"], none["min"]) == (0, None, None)
    one = daemon.moments(shape=2, count=1, seed=SEED)
    value = daemon.sample(shape=2, count=1, seed=SEED)[0]
    assert one["mean"] == one["min"] == one["max"] == value
    assert one["variance"] is one["skewness"] is one["excess_kurtosis"] is None


@pytest.mark.parametrize("edge", [2**31, 2**32, 2**55])
def test_index_is_not_cut_short(daemon, edge):
    spec = {"shape": 2, "seed": SEED, "count": 200_000}
    across = daemon.sample(offset=edge - 100_000, **spec)
    assert_moments(daemon.moments(offset=edge - 100_000, **spec), 2)
    assert np.array_equal(
        across[100_000:], daemon.sample(offset=edge, **spec)[:100_000]
    )
    assert len(np.intersect1d(across, daemon.sample(**spec))) == 0


def test_count_is_not_cut_short(daemon):
    moments = daemon.moments(shape=10.076, seed=SEED, count=2**32 + 12345)
    assert moments["count"] == 2**32 + 12345
    assert_moments(moments, 10.076)
    assert daemon.status("VmHWM") < 256 * 1024


@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
def test_accumulator_is_not_narrow(daemon, stock, pb, dtype):
    n = 10**9
    spec = pb.Spec(shape=2.3335, seed=SEED, count=n, dtype=f"DTYPE_{dtype.upper()}")
    sums, squares = [], []
    for batch in stock.Sample(pb.SampleRequest(spec=spec)):
        values = np.frombuffer(batch.data, NUMPY_TYPES[dtype])
        if dtype == "f32":
            values, weights = values.astype(np.float64), 1
        else:
            weights = np.bincount(values.view("<u2"))
            values = widen(np.arange(len(weights), dtype="<u2").view(values.dtype))
        # Pairwise sums of positive terms, so good to 1e-15.
        terms = values * weights
        sums.append(terms.sum())
        squares.append(np.multiply(terms, values, out=terms).sum())
    mean = math.fsum(sums) / n
    variance = (math.fsum(squares) - n * mean**2) / (n - 1)
    moments = daemon.moments(shape=2.3335, seed=SEED, count=n, dtype=dtype)
    assert moments["mean"] == pytest.approx(mean, rel=1e-12, abs=0)
    assert moments["variance"] == pytest.approx(variance, rel=1e-12, abs=0)


@pytest.mark.parametrize("shape", [0.001, 1.1644, 1e12])
@pytest.mark.parametrize("scale", [1e-100, 1, 1e100])
def test_moments_agree_with_exact_fractions(daemon, shape, scale):
    spec = {"shape": shape, "scale": scale, "count": 9000, "offset": 1500, "seed": SEED}
    values = [Fraction(x) for x in daemon.sample(**spec)]
    mean = sum(values) / len(values)
    variance = (sum(x * x for x in values) - len(values) * mean**2) / (len(values) - 1)
    moments = daemon.moments(**spec)
    assert abs(Fraction(moments["mean"]) / mean - 1) < 1e-12
    assert abs(Fraction(moments["variance"]) / variance - 1) < 1e-12


def test_variance_does_not_cancel(daemon):
    assert_moments(daemon.moments(shape=1e12, count="1e7", seed=SEED), 1e12)


@pytest.mark.parametrize("log", [False, True])
def test_narrow_samples_are_the_f64_ones_rounded(daemon, log):
    spec = {"shape": 0.3, "count": 10**6, "seed": SEED, "log": log}
    f32 = daemon.sample(**spec).astype(np.float32)
    bits = f32.view(np.uint32)
    bf16 = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    assert np.array_equal(daemon.sample(dtype="f32", **spec), f32)
    assert np.array_equal(daemon.sample(dtype="f16", **spec), f32.astype(np.float16))
    assert np.array_equal(daemon.sample(dtype="bf16", **spec), bf16)

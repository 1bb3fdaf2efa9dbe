"""Histograms, against NumPy on the same samples and mpmath's distribution."""

import math

import grpc
import mpmath
import numpy as np
import pytest
from harness import refusal, widen

SPECS = [
    {"shape": 2.3335, "rate": 3},
    {"shape": 0.001},
    {"shape": 0.001, "log": True},
    {"shape": 0.05, "dtype": "f16"},
    {"shape": 2, "scale": 2e4, "dtype": "f16"},
    {"shape": 1.1644, "dtype": "bf16", "log": True},
    {"shape": 1e12, "dtype": "f32"},
    {"shape": 1e12, "scale": 1e-100},
]


def histogram(daemon, edges=None, **options):
    if edges is not None:
        options["edges"] = ",".join(map(str, edges))
    return daemon.json("histogram", **options)


def places(result, prefix=""):
    middle = result["expected" if prefix else "counts"]
    return np.array([result[prefix + "below"], *middle, result[prefix + "above"]])


@pytest.mark.parametrize("spec", SPECS)
@pytest.mark.parametrize("bins", [1, 7, 4096])
def test_counts_are_those_of_the_samples(daemon, spec, bins):
    spec = spec | {"seed": 6, "count": 300_001, "offset": 1234}
    result = histogram(daemon, bins=bins, **spec)
    assert len(result["counts"]) <= bins and result["below"] == 0
    found = np.searchsorted(result["edges"], widen(daemon.sample(**spec)), "right")
    assert list(places(result)) == list(np.bincount(found, None, len(places(result))))


@pytest.mark.parametrize("spec", SPECS)
def test_expected_counts_allow_for_rounding(daemon, spec):
    result = histogram(daemon, bins=200, seed=7, count="3e7", **spec)
    counts, expected = places(result), places(result, "expected_")
    assert expected.sum() == pytest.approx(3e7, rel=1e-12)
    assert not counts[expected == 0].any()
    used = expected > 10
    statistic = ((counts - expected)[used] ** 2 / expected[used]).sum()
    # A right sampler fails this once in a million.
    tail = mpmath.gammainc((used.sum() - 1) / 2, statistic / 2, regularized=True)
    assert tail > 1e-6


@pytest.mark.parametrize("shape", [1e-5, 0.3, 1, 50, 2000, 9999, 1e4, 1e6, 1e12])
def test_expected_shares_match_mpmath_far_into_both_tails(daemon, shape):
    edges = [shape + k * math.sqrt(shape) for k in (-12, -5, -0.3, 0, 1e-3, 2, 12)]
    edges = [edge for edge in edges if edge > 0]
    result = histogram(daemon, edges, shape=shape, count=1)
    with mpmath.workdps(40):
        a = mpmath.mpf(shape)

        def density(x):
            return mpmath.exp((a - 1) * mpmath.log(x) - x - mpmath.loggamma(a))

        for i, share in enumerate(result["expected"]):
            exact = mpmath.quad(density, mpmath.linspace(edges[i], edges[i + 1], 30))
            assert share == pytest.approx(float(exact), rel=1e-6, abs=0)


def test_default_bins_are_equally_likely(daemon):
    result = histogram(daemon, shape=0.7, scale=5, count=32_000)
    assert result["expected"] == pytest.approx([1000] * 32, rel=1e-7)
    for i, edge in enumerate(result["edges"][:-1]):
        share = mpmath.gammainc(0.7, 0, edge / 5, regularized=True)
        assert float(share) == pytest.approx(i / 32, abs=1e-9)


def test_a_left_edge_is_included_and_edges_may_be_infinite(daemon):
    spec = {"shape": 2, "seed": 1, "count": 3}
    low, middle, high = sorted(daemon.sample(**spec))
    assert list(places(histogram(daemon, [low, middle, high], **spec))) == [0, 1, 1, 1]
    result = histogram(daemon, [-math.inf, -1.0, middle, math.inf], **spec)
    assert result["counts"] == [0, 1, 2] and result["edges"][0] == -math.inf


def test_bars_stand_beside_the_expected_counts(daemon):
    spec = {"shape": 2, "seed": 1, "count": 40_000, "bins": 4}
    rows = [row.split() for row in daemon.ctl("histogram", **spec).stdout.splitlines()]
    assert [int(row[1]) for row in rows[1:5]] == histogram(daemon, **spec)["counts"]
    assert all(row[2] == "10000" and "####" in row[4] for row in rows[1:5])


@pytest.mark.parametrize(
    "edges, message",
    [
        ([1.0], "edges has 1 entries; it must have 2 to 4097"),
        (list(range(4098)), "edges has 4098 entries"),
        ([1.0, 3.0, 3.0], "edges[1] is 3 and edges[2] is 3"),
        ([math.nan, 1.0], "edges[0] is nan"),
    ],
)
def test_bad_edges_are_named(daemon, stock, pb, edges, message):
    request = pb.HistogramRequest(spec={"shape": 2, "count": 5}, edges=edges)
    assert message in refusal(
        grpc.StatusCode.INVALID_ARGUMENT, stock.Histogram, request
    )
    result = daemon.ctl("histogram", shape=2, count=5, edges=",".join(map(str, edges)))
    assert result.returncode == 2 and message in result.stderr

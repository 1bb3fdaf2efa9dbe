"""gammad.dask's arrays have the values of one draw, whatever their chunks."""

import pickle

import dask
import dask.array as da
import gammad
import gammad.dask
import numpy as np
import pytest
from gammad._draws import DRAWS

PAIR = gammad.Model("x = gamma(a)\ny = x + poisson(x)\nreturn x, y", a=2.5)
SIZE = 7, 6, 5
CHUNKS = ["auto", 1, 4, (2, -1, -1), (-1, -1, 1), {1: 4}, ((3, 0, 4), (1, 5), (5,))]
COLUMN = np.linspace(0.1, 0.9, 6)[:, None]
ROWS = np.full((6, 1, 4), 0.25)
CALLS = {
    "gamma": {"shape": COLUMN, "rate": [1, 2, 3, 4, 5], "log": True},
    "standard_gamma": {"shape": COLUMN, "dtype": "float16"},
    "exponential": {"rate": COLUMN},
    "chisquare": {"df": COLUMN},
    "inverse_gamma": {"shape": 2, "scale": COLUMN},
    "beta": {"a": COLUMN, "b": np.array(2)},
    "dirichlet": {"alpha": ROWS * COLUMN[..., None]},
    "standard_t": {"df": COLUMN},
    "f": {"dfnum": COLUMN, "dfden": 3},
    "noncentral_chisquare": {"df": COLUMN, "nonc": 3},
    "normal": {"loc": COLUMN, "scale": 3},
    "uniform": {"high": COLUMN},
    "poisson": {"lam": COLUMN * 30},
    "negative_binomial": {"n": 3, "p": COLUMN},
    "binomial": {"n": 30, "p": COLUMN},
    "multinomial": {"n": [1, 20, 300, 4000, 0], "pvals": ROWS},
    "compound_poisson_gamma": {"lam": 3, "shape": COLUMN},
    "truncated_gamma": {"shape": 2, "low": COLUMN, "high": 4},
    "random": {"dtype": np.float32},
    "standard_normal": {},
    "standard_exponential": {},
}


@pytest.fixture
def rng():
    return gammad.dask.default_rng(42, stream=3, offset=250)


@pytest.fixture
def twin():
    return gammad.default_rng(42, stream=3, offset=250)


def assert_same(lazy, expected):
    assert isinstance(lazy, da.Array)
    assert (lazy.shape, lazy.dtype) == (np.shape(expected), np.asarray(expected).dtype)
    assert lazy.compute().tobytes() == np.asarray(expected).tobytes()


@pytest.mark.parametrize("chunks", CHUNKS, ids=str)
def test_chunks_change_no_value(rng, twin, chunks):
    x = rng.gamma(COLUMN, size=SIZE, chunks=chunks)
    assert x.chunks == da.empty(SIZE, chunks=chunks).chunks
    assert_same(x, twin.gamma(COLUMN, size=SIZE))
    assert_same(
        rng.dirichlet([1, 2], SIZE, chunks=chunks), twin.dirichlet([1, 2], SIZE)
    )


@pytest.mark.parametrize("name", DRAWS)
@pytest.mark.parametrize("length", [5, 1500])
def test_each_distribution(rng, twin, name, length):
    named = {"size": (3, 6, length), **CALLS[name]}
    named |= {k: np.resize(v, length) for k, v in named.items() if isinstance(v, list)}
    x = getattr(rng, name)(**named, chunks=(2, 4, length * 2 // 3))
    assert_same(x, getattr(twin, name)(**named))
    assert rng.position == twin.position


@pytest.mark.parametrize("size", [None, (), 0, (3, 0), 1e3])
def test_unusual_sizes(rng, twin, size):
    assert_same(rng.normal(size=size, chunks=300), twin.normal(size=size))
    assert_same(rng.dirichlet([1, 2], size), twin.dirichlet([1, 2], size))
    assert_same(
        rng.dirichlet([1, 2], size, component=1),
        twin.dirichlet([1, 2], size, component=1),
    )


def test_a_parameter_may_be_another_lazy_draw(rng, twin):
    counts = rng.poisson(rng.gamma(2.5, size=(9, 1), chunks=2), (9, 8), chunks=(5, 3))
    assert_same(counts, twin.poisson(twin.gamma(2.5, size=(9, 1)), (9, 8)))
    rows = rng.dirichlet(1 + rng.random((4, 6), chunks=2), chunks=3)
    assert_same(rows, twin.dirichlet(1 + twin.random((4, 6))))


def test_narrow_chunks_of_a_tall_array(rng, twin):
    shape = 1 + np.arange(600_000).reshape(-1, 6) % 7
    x = rng.gamma(shape, chunks=(70_000, 4))
    assert_same(x, twin.gamma(shape))


def test_models(rng, twin):
    found, expected = rng.sample(PAIR, SIZE, chunks=4), twin.sample(PAIR, SIZE)
    assert list(found) == ["x", "y"]
    for name in found:
        assert_same(found[name], expected[name])
    assert_same(rng.sample(PAIR, 9, 4, result="y"), twin.sample(PAIR, 9, result="y"))
    assert_same(rng.sample("beta", 9, 4, a=1, b=2), twin.beta(1, 2, 9))


def test_a_corner_of_a_vast_array_is_made_alone(rng):
    x = rng.gamma(2.5, size=(10**6, 10**6), chunks=((10**6 - 2, 2), (10**6 - 3, 3)))
    last = gammad.default_rng(42, stream=3, offset=250 + 10**12 - 3).gamma(2.5, size=3)
    assert_same(x[-1, -3:], last)


def test_arrays_that_are_computed_together_stay_apart(rng, twin):
    shape = np.ones(4)
    first, second = rng.gamma(shape), rng.gamma(shape)
    shape[:] = 2
    other = gammad.dask.default_rng(42, stream=3, offset=250).gamma(shape)
    found = dask.compute(first, second, other)
    assert np.array_equal(found[:2], twin.gamma(1, size=(2, 4)))
    assert not np.array_equal(found[0], found[2])


def test_it_shares_pickles_and_spawns(rng, twin):
    shared = gammad.dask.default_rng(twin)
    shared.advance(2).random(3)
    assert "offset=255 " in twin.position
    assert pickle.loads(pickle.dumps(rng)).position == rng.position
    assert gammad.dask.default_rng(rng).advance(5).position == rng.position
    assert_same(rng.spawn(2)[1].random(3), twin.spawn(2)[1].random(3))


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda r: r.gamma(-1, size=3), ValueError, "shape is -1"),
        (lambda r: r.gamma(1, 2), TypeError, "scale by name"),
        (lambda r: r.gamma(1, size=-1), ValueError, "size"),
        (lambda r: r.gamma(1, sise=3), TypeError, "sise"),
        (lambda r: r.gamma(1, seed=3), TypeError, "seed"),
        (lambda r: r.gamma(1, out=np.empty(3)), TypeError, "takes no out"),
        (lambda r: r.gamma([[1, 2]], size=2), ValueError, "parameters have the shape"),
        (lambda r: r.gamma(1, size=4, chunks=((1, 2),)), ValueError, "add up"),
        (lambda r: r.gamma(1, size=(2**29, 2**29), chunks=-1), ValueError, "offset"),
        (lambda r: r.gamma((x := da.ones(3))[x > 0]), ValueError, "unknown"),
        (lambda r: r.dirichlet(2.0), ValueError, "one number"),
        (lambda r: r.dirichlet(np.array(2.0)), ValueError, "one number"),
        (lambda r: r.sample(PAIR, 3, a=2), TypeError, "'a'"),
        (lambda r: r.sample("advance", 3), ValueError, "advance"),
    ],
)
def test_a_bad_call_fails_at_once_and_takes_no_sample(rng, twin, call, error, words):
    with pytest.raises(error, match=words):
        call(rng)
    assert rng.position == twin.position

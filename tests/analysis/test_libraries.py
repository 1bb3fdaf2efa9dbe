"""SciPy, pandas, Numba, scikit-learn and Dask take rng.numpy()."""

import pickle

import gammad
import numba
import numpy as np
import pandas as pd
import pytest
import scipy.stats
import sklearn.base
import sklearn.ensemble


@pytest.fixture
def rng():
    return gammad.default_rng(42)


@pytest.fixture
def twin():
    return gammad.default_rng(42)


def test_scipy_draws_our_samples(rng, twin):
    found = scipy.stats.gamma(2.5).rvs(9, random_state=rng.numpy())
    assert np.array_equal(found, twin.gamma(2.5, size=9))
    found = scipy.stats.poisson(2.5).rvs(9, random_state=rng.numpy())
    assert np.array_equal(found, twin.poisson(2.5, size=9))


def test_scipy_resamples_and_scrambles_by_the_position(rng, twin):
    def analyse(ours):
        data = ours.gamma(2.5, size=50)
        resampled = scipy.stats.bootstrap([data], np.mean, random_state=ours.numpy())
        points = [scipy.stats.qmc.Sobol(2, seed=ours.numpy()).random(4) for _ in "ab"]
        assert not np.array_equal(*points)
        assert resampled.standard_error == pytest.approx(data.std() / 50**0.5, 0.05)
        return resampled.standard_error, np.ravel(points).tolist()

    assert analyse(rng) == analyse(twin) != analyse(rng)


def test_pandas_samples_rows(rng, twin):
    rows = pd.Series(range(1000)).sample(5, random_state=rng.numpy()).tolist()
    assert rows == twin.numpy().choice(1000, 5, replace=False).tolist()
    assert rng.position == twin.position != gammad.default_rng(42).position


def test_numba_takes_our_bits(rng, twin):
    assert (
        numba.njit(lambda generator: generator.random())(rng.numpy()) == twin.random()
    )
    assert rng.position == twin.position


@pytest.mark.skipif(numba.version_info.short < (0, 57), reason="Numba has no gamma yet")
def test_numba_runs_numpys_algorithm_and_not_ours(rng, twin):
    x = numba.njit(lambda generator: generator.gamma(2.5, 2.0))(rng.numpy())
    plain = np.random.Generator(twin.numpy().bit_generator)
    assert x == pytest.approx(plain.gamma(2.5, 2), 1e-14)
    assert rng.position == twin.position


def test_scikit_learn_takes_a_random_state_over_the_bits(rng, twin):
    x = gammad.default_rng(1).random((40, 3))

    def forest(ours):
        state = np.random.RandomState(ours.numpy().bit_generator)
        return sklearn.ensemble.RandomForestRegressor(5, random_state=state)

    def predictions(model):
        return model.fit(x, x.sum(1)).predict(x).tolist()

    model = forest(rng)
    copies = sklearn.base.clone(model), pickle.loads(pickle.dumps(model))
    expected = predictions(forest(twin))
    assert all(predictions(one) == expected for one in (model, *copies))
    assert rng.position == twin.position and predictions(model) != expected

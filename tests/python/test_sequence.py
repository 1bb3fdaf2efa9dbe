"""gammad.Sequence: samples by their indices."""

import pickle

import numpy as np
import pytest
from family_cases import NAMES, PARAMETERS, ROWS, draw
from gammad import Sequence, default_rng

SEQUENCE = Sequence(5, stream=6)


def from_(offset=0):
    return default_rng(5, stream=6, offset=offset)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("shape", [(1,), (7,), (2, 5003), (70_001,)])
def test_each_index_has_the_generators_sample(name, shape):
    start = 2**32 - 5000
    at = np.random.default_rng(1).integers(10_000, size=shape)
    expected = draw(from_(start), name, size=10_000)[at]
    assert np.array_equal(draw(SEQUENCE, name, at=start + at), expected)
    arrays = {
        key: np.tile(value, (*shape, 1) if key == ROWS.get(name) else shape)
        for key, value in PARAMETERS[name].items()
    }
    assert np.array_equal(draw(SEQUENCE, name, at=start + at, **arrays), expected)


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
@pytest.mark.parametrize("log", [False, True])
def test_each_sample_has_its_own_parameters(dtype, log):
    order = np.random.default_rng(2).permutation(5000)
    shapes, options = np.geomspace(0.01, 100, 5000), {"dtype": dtype, "log": log}
    expected = from_().gamma(shapes, rate=3, **options)[order]
    found = SEQUENCE.gamma(shapes[order], rate=3, at=order, **options)
    assert np.array_equal(found, expected)


@pytest.mark.parametrize(
    "at",
    [
        [4, 0, 4],
        (4, 0, 4),
        range(4, -1, -2),
        np.array([4, 0, 4], np.int8),
        np.array([4, 0, 4], ">u8"),
        np.arange(9)[::-4],
        np.arange(6).reshape(2, 3).T,
        np.broadcast_to(3, (2, 2)),
        np.array(3),
        [],
    ],
    ids=repr,
)
def test_indices_may_be_of_any_type_and_layout(at):
    expected = from_().gamma(2, size=9)[np.asarray(at, int)]
    assert np.array_equal(SEQUENCE.gamma(2, at=at), expected)


def test_one_index_is_that_of_the_first_sample():
    last = 2**56 - 1
    assert SEQUENCE.gamma(2, at=last) == from_(last).gamma(2)
    assert SEQUENCE.gamma(2, at=[last]) == from_(last).gamma(2)
    assert type(SEQUENCE.poisson(2, at=np.int32(3))) is int
    assert np.array_equal(
        SEQUENCE.beta(1, 2, (2, 3), at=7), from_(7).beta(1, 2, (2, 3))
    )


def test_out_may_be_the_indices_themselves():
    at = np.arange(9000)[::-1].copy()
    expected = SEQUENCE.poisson(30, at=at)
    assert np.array_equal(SEQUENCE.poisson(30, at=at, out=at), expected)


def test_it_can_be_pickled():
    copy = pickle.loads(pickle.dumps(SEQUENCE))
    assert copy.gamma(2, at=3) == SEQUENCE.gamma(2, at=3)
    assert repr(copy) == "gammad.Sequence(5, stream=6)"


@pytest.mark.parametrize(
    "options, error, message",
    [
        ({}, TypeError, "give the indices as at="),
        ({"size": 3}, TypeError, "at="),
        ({"at": 1, "offset": 1}, TypeError, "offset"),
        ({"at": -1}, ValueError, "at is -1"),
        ({"at": 2**56}, ValueError, "2.56"),
        ({"at": [3, -1]}, ValueError, "element 1: the index is -1"),
        ({"at": [2**56]}, ValueError, "from 0 to 2.56 - 1"),
        ({"at": [1.5]}, ValueError, "must hold integers"),
        ({"at": [True, False]}, ValueError, "must hold integers"),
        ({"at": np.ma.array([1, 2], mask=[0, 1])}, ValueError, "masked"),
        # Each of these would give several samples one index.
        ({"at": [1, 2], "size": (3, 2)}, ValueError, "an index for each"),
        ({"at": [1], "scale": [1, 2]}, ValueError, "an index for each"),
        ({"at": [1], "out": np.empty(2)}, ValueError, "an index for each"),
        ({"at": [1, 2], "out": np.empty(1)}, ValueError, "out is"),
    ],
)
def test_bad_indices_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        SEQUENCE.gamma(2, **options)


def test_a_refusal_writes_nothing():
    at, out = np.arange(100_000), np.zeros(100_000)
    at[-1] = -1
    with pytest.raises(ValueError, match="element 99999"):
        SEQUENCE.gamma(2, at=at, out=out)
    assert not out.any()


def test_a_generator_takes_no_indices():
    with pytest.raises(TypeError, match="'at'"):
        default_rng(1).gamma(2, at=[1])

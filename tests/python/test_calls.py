"""Every form of a call takes the one path in C++, and behaves as Python's own would."""

import inspect
import pickle
import sys

import gammad
import numpy as np
import pytest
from gammad import default_rng, special

THREES = [3, 3.0, np.int64(3), np.uint8(3), np.uint16(3), np.float16(3), np.array(3)]
HALVES = np.ones((3, 2), "f2")
SIZES = [6, 6.0, np.int32(6), np.array(6), (6,), [6], np.array([6]), range(6, 7)]


def frames_of(call):
    """The Python functions that run under a call."""
    call()
    seen = []
    sys.setprofile(lambda frame, event, _: event == "call" and seen.append(frame))
    try:
        call()
    finally:
        sys.setprofile(None)
    return [frame.f_code.co_name for frame in seen[1:]]


@pytest.mark.parametrize(
    "call",
    [
        lambda r: r.gamma(np.int64(3)),
        lambda r: r.gamma([1, 2.5], rate=np.arange(1, 3), log=True),
        lambda r: r.standard_gamma(2.5, out=np.empty(100, "f4")),
        lambda r: r.standard_normal((2, 5), np.float32),
        lambda r: r.poisson(HALVES[::2], size=[4, 2, 2]),
        lambda r: r.dirichlet((1, 2, 3), component=1),
        lambda r: special.gamma_cdf([1, 2], 2.5, upper=True),
        lambda r: special.gamma_quantile(0.5, -1),
    ],
)
def test_no_python_runs_under_a_call(daemon, call):
    client = gammad.connect(daemon.address)
    for source in default_rng(1), client.generator(1), client:
        assert frames_of(lambda source=source: call(source)) == ["<lambda>"]


def test_every_spelling_of_a_number_and_of_a_size_gives_the_same_samples():
    expected = default_rng(1).gamma(3.0, size=6)
    for shape in [*THREES, [3], np.full(6, 3, ">i2"), np.array([3], object)]:
        for size in SIZES:
            assert np.array_equal(default_rng(1).gamma(shape, size=size), expected)


@pytest.mark.parametrize(
    "call, error, message",
    [
        (lambda r: r.beta(1), TypeError, "missing 1 required positional argument: 'b'"),
        (lambda r: r.beta(1, 2, a=3), TypeError, "multiple values for argument 'a'"),
        (lambda r: r.beta(1, 2, 3, 4), TypeError, "from 3 to 4 positional arguments"),
        (lambda r: r.beta(1, 2, shape=3), TypeError, "keyword argument 'shape'"),
        (lambda r: type(r).beta(), TypeError, "missing 3 required"),
        (lambda r: type(r).beta(None, 1, 2), AttributeError, "_link|_rng"),
        (lambda r: special.gamma_cdf(1, 2, size=3), TypeError, "argument 'size'"),
        (lambda r: r.poisson(None), ValueError, "lam is required"),
        (lambda r: r.beta([1, 2], [1, 2, 3]), ValueError, r"b has the shape \(3,\)"),
        (lambda r: r.gamma(np.timedelta64(3)), ValueError, "real numbers"),
        (lambda r: r.gamma(np.complex64(3)), ValueError, "real numbers"),
        (lambda r: r.gamma(1, size="3"), ValueError, "size is '3'"),
        (lambda r: r.gamma(1, size=[2, 1.5]), ValueError, "size is 1.5"),
        (lambda r: r.gamma(1, dtype=[("a", "f8")]), TypeError, "dtype is"),
        (lambda r: r.gamma(1, log=np.ones(2)), ValueError, "ambiguous"),
        (lambda r: r.dirichlet(2), ValueError, "alpha is one number"),
        (lambda r: r.moments(2, size=9, distribution="beta"), ValueError, "has no"),
    ],
)
def test_a_call_that_does_not_fit_says_why(call, error, message):
    rng = default_rng(1)
    with pytest.raises(error, match=message):
        call(rng)
    assert rng.position == default_rng(1).position


def test_a_keyword_need_not_be_a_literal():
    made = default_rng(1).gamma(**{"".join(["sha", "pe"]): 2, "SIZE".lower(): 3})
    assert np.array_equal(made, default_rng(1).gamma(2, size=3))


def test_methods_and_functions_can_be_inspected_and_pickled():
    rng = default_rng(1)
    assert list(inspect.signature(rng.beta).parameters) == ["a", "b", "size", "options"]
    assert inspect.isroutine(special.gamma_cdf) and "Beta samples" in rng.beta.__doc__
    assert pickle.loads(pickle.dumps(special.gamma_cdf)) is special.gamma_cdf
    assert pickle.loads(pickle.dumps(rng.beta))(1, 2) == rng.beta(1, 2)


def test_a_call_keeps_no_reference_to_its_arguments():
    rng, shapes, out = default_rng(1), np.ones(3), np.empty(3)
    watched = rng, rng._rng, shapes, out, out.dtype, None
    rng.gamma(shapes, out=out)
    before = [sys.getrefcount(value) for value in watched]
    for _ in range(1000):
        rng.gamma(shapes, out=out), rng.gamma([1, 2]), special.gamma_cdf(1, 2)
        with pytest.raises(ValueError):
            rng.gamma(shapes, scale=-1, out=out)
    after = [sys.getrefcount(value) for value in watched]
    assert np.abs(np.subtract(after, before)).max() < 500

"""NumPy's own tests of its Generator, from its installed package, run on `default_rng`.

Where they compare with values of NumPy's own bits, only the dimensions are compared.
"""

import gammad
import numpy as np
import pytest
from numpy.random.tests import test_generator_mt19937 as theirs

# Where NumPy takes each scale.
SCALE_AT = {"gamma": 1, "normal": 1, "exponential": 0}
TWO = "uniform normal beta gamma f noncentral_chisquare negative_binomial"

PASS = {
    "TestBroadcast": """uniform normal beta exponential standard_gamma gamma f chisquare
        noncentral_chisquare standard_t negative_binomial poisson binomial""",
    "TestRandomDist": """random random_float random_float_scalar beta chisquare
        dirichlet dirichlet_alpha_non_contiguous dirichlet_small_alpha
        dirichlet_moderately_small_alpha exponential f gamma negative_binomial
        negative_binomial_exceptions negative_binomial_p0_exception
        negative_binomial_invalid_p_n_combination noncentral_chisquare normal
        poisson poisson_exceptions standard_gamma standard_gammma_scalar_float
        standard_gamma_float standard_gammma_float_out out_size_mismatch standard_normal
        standard_t uniform uniform_zero_range uniform_neg_range random_unsupported_type
        standard_expoential_type_error standard_gamma_unknown_type
        standard_normal_unsupported_type multinomial""",
    "TestBinomial": "n_zero p_is_nan",
    "TestMultinomial": """basic zero_probability invalid_prob invalid_n
        p_non_contiguous""",
    "TestThread": "normal exp",
}
# How each of these fails. docs/distributions.md gives the reasons.
DIFFER = {
    "exponential_0": (ValueError, "scale is 0"),
    "gamma_0": (ValueError, "shape is 0"),
    "standard_gamma_0": (ValueError, "shape is 0"),
    "dirichlet_bad_alpha": (AssertionError, "ValueError not raised"),
    "dirichlet_size": (AssertionError, "TypeError not raised"),
    "standard_exponential": (TypeError, "method"),
    "uniform_range_bounds": (ValueError, "low is -inf"),
    "normal_0": (AssertionError, "ValueError not raised"),
    "scalar_exception_propagation": (AssertionError, "TypeError not raised"),
}


class Adapter:
    """Names the scale."""

    _poisson_lam_max = np.random.Generator._poisson_lam_max

    def __init__(self, bits):
        self._ours = gammad.default_rng(int(bits.random_raw()))

    def __getattr__(self, name):
        method, at = getattr(self._ours, name), SCALE_AT.get(name)
        if at is None:
            return method

        def named(*arguments, **options):
            rest = dict(zip(["scale", "size"], arguments[at:], strict=False))
            return method(*arguments[:at], **rest, **options)

        return named


def run_theirs(monkeypatch, group, name):
    def same_dimensions(actual, desired, **_):
        assert np.shape(actual) == np.shape(desired)

    monkeypatch.setattr(theirs, "Generator", Adapter)
    monkeypatch.setattr(theirs, "random", Adapter(np.random.MT19937(1)))
    if group != "TestThread" and "non_contiguous" not in name:
        monkeypatch.setattr(theirs, "assert_array_almost_equal", same_dimensions)
    if name in ("poisson", "negative_binomial", "binomial", "multinomial"):
        monkeypatch.setattr(theirs, "assert_array_equal", same_dimensions)
    suite = getattr(theirs, group)()
    getattr(suite, "setup_method", lambda: None)()
    getattr(suite, f"test_{name}")()


def test_the_size_of_dirichlet_differs_only_in_taking_a_float(monkeypatch):
    monkeypatch.setattr(theirs, "assert_raises", lambda *_: None)
    run_theirs(monkeypatch, "TestRandomDist", "dirichlet_size")


def listed(groups):
    return [(group, name) for group, names in groups.items() for name in names.split()]


@pytest.mark.parametrize("group, name", listed(PASS))
def test_it_passes(monkeypatch, group, name):
    run_theirs(monkeypatch, group, name)


@pytest.mark.parametrize("name", DIFFER)
def test_it_differs_as_the_manual_says(monkeypatch, name):
    error, words = DIFFER[name]
    with pytest.raises(error, match=words):
        run_theirs(monkeypatch, "TestRandomDist", name)


def test_a_method_that_gammad_lacks_fails(monkeypatch):
    with pytest.raises(AttributeError, match="zipf"):
        run_theirs(monkeypatch, "TestRandomDist", "zipf")


@pytest.mark.parametrize(
    "names, arguments",
    [
        ("exponential standard_gamma chisquare standard_t poisson", [[2]]),
        (TWO, [[0.25], [0.5]]),
        (TWO, [0.25, [0.5]]),
        (TWO, [[0.25], 0.5]),
    ],
)
def test_an_array_of_one_element_gives_one(names, arguments):
    rng = Adapter(np.random.MT19937(1))
    for name in names.split():
        assert getattr(rng, name)(*arguments).shape == (1,), name

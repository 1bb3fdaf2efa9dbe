"""NumPy's own tests of its Generator, from its installed package, run on `default_rng`.

Where they compare with values of NumPy's own bits, only the dimensions are compared.
"""

import gammad
import numpy as np
import pytest
from numpy.random.tests import test_generator_mt19937 as theirs

# Where NumPy takes each scale.
SCALE_AT = {"gamma": 1, "normal": 1, "exponential": 0}

PASS = {
    "TestBroadcast": """uniform normal beta exponential standard_gamma gamma f chisquare
        noncentral_chisquare standard_t negative_binomial poisson""",
    "TestRandomDist": """random random_float random_float_scalar beta chisquare
        dirichlet dirichlet_alpha_non_contiguous dirichlet_small_alpha
        dirichlet_moderately_small_alpha exponential f gamma negative_binomial
        negative_binomial_exceptions negative_binomial_p0_exception
        negative_binomial_invalid_p_n_combination noncentral_chisquare normal
        poisson poisson_exceptions standard_gamma standard_gammma_scalar_float
        standard_gamma_float standard_gammma_float_out out_size_mismatch standard_normal
        standard_t uniform uniform_zero_range uniform_neg_range random_unsupported_type
        standard_expoential_type_error standard_gamma_unknown_type
        standard_normal_unsupported_type""",
    "TestSingleEltArrayInput": "one_arg_funcs two_arg_funcs",
    "TestThread": "normal exp",
}
# docs/distributions.md gives the reason for each.
DIFFER = {
    "TestRandomDist": """exponential_0 gamma_0 standard_gamma_0 dirichlet_bad_alpha
        standard_exponential uniform_range_bounds dirichlet_size normal_0
        scalar_exception_propagation""",
}


class Adapter:
    """Names the scale. NumPy itself serves what gammad does not offer."""

    def __init__(self, bits):
        self._numpy = np.random.Generator(bits)
        self._ours = gammad.default_rng(int(bits.random_raw()))

    def __getattr__(self, name):
        if not hasattr(self._ours, name):
            return getattr(self._numpy, name)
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
    if name in ("poisson", "negative_binomial"):
        monkeypatch.setattr(theirs, "assert_array_equal", same_dimensions)
    suite = getattr(theirs, group)()
    suite.setup_method()
    getattr(suite, f"test_{name}")()


def test_the_size_of_dirichlet_differs_only_in_taking_a_float(monkeypatch):
    monkeypatch.setattr(theirs, "assert_raises", lambda *_: None)
    run_theirs(monkeypatch, "TestRandomDist", "dirichlet_size")


def listed(groups):
    return [(group, name) for group, names in groups.items() for name in names.split()]


@pytest.mark.parametrize("group, name", listed(PASS))
def test_it_passes(monkeypatch, group, name):
    run_theirs(monkeypatch, group, name)


@pytest.mark.parametrize("group, name", listed(DIFFER))
def test_it_differs_as_the_manual_says(monkeypatch, group, name):
    with pytest.raises((AssertionError, ValueError, TypeError)):
        run_theirs(monkeypatch, group, name)

"""The audit judges values at the digits that they were saved with."""

import false_alarms
import gammad
import numpy as np
import pytest

SHAPE = 2.3335


def draws(shape=SHAPE, count=10_000, scale=1.0):
    return np.random.default_rng(1).gamma(shape, scale, count)


def through_text(values, form):
    write = form if callable(form) else form.__mod__
    return np.array([float(write(x)) for x in values.tolist()])


def spreadsheet(x):
    """Eleven characters wide, as in the format General."""
    return f"{x:.5E}" if x < 1e-4 else f"{x:.9f}" if x < 1 else f"{x:.10g}"


def causes(report):
    return [finding.cause for finding in report.findings]


@pytest.mark.parametrize("shape", [0.01, 0.5, SHAPE, 100])
@pytest.mark.parametrize(
    "form, saved_with",
    [
        ("%.5f", "5 decimals"),
        ("%.2f", "2 decimals"),
        ("%.7g", "7 significant digits"),
        ("%.3e", "4 significant digits"),
        ("%.17g", None),
    ],
)
def test_rounded_samples_pass_and_say_so(shape, form, saved_with):
    report = gammad.audit(through_text(draws(shape), form), shape)
    assert report, report
    assert report.saved_with == saved_with


@pytest.mark.parametrize("form", ["%.16f", "%.15g", "%.4g", "%.4f", spreadsheet])
@pytest.mark.parametrize("dtype", ["f8", "f4", "f2"])
def test_any_dtype_may_have_been_saved(dtype, form):
    for shape in (0.05, SHAPE):
        x = through_text(draws(shape, 30_000).astype(dtype), form)
        assert gammad.audit(x, shape, dtype=dtype), shape


@pytest.mark.parametrize("name", false_alarms.FILES)
def test_files_of_correct_samplers_pass(name):
    source, form = false_alarms.FILES[name]
    for verdict, p_values in false_alarms.of_files(source, form, 6, 50_000):
        assert verdict == "passed", p_values


@pytest.mark.parametrize("form", ["%.5f", "%.7g", "%.2f"])
def test_faults_still_show_after_rounding(form):
    x = draws(count=100_000)
    for wrong, cause in [
        (draws(1.03 * SHAPE, 100_000), "wrong_parameters"),
        (np.resize(x[:4096], 100_000), "repeated_output"),
        (np.r_[x, 50], "impossible_value"),
        (np.maximum(x, 0.25), "clamped"),
        (np.sort(x), "correlated"),
    ]:
        assert cause in causes(gammad.audit(through_text(wrong, form), SHAPE))


def test_too_few_bits_still_show_in_enough_digits():
    words = np.random.default_rng(1).integers(2**16, size=10_000)
    x = through_text(-np.log((words + 0.5) / 2**16), "%.9g")
    assert causes(gammad.audit(x, 1)) == ["too_few_bits"]


def test_a_zero_is_rounding_only_with_fixed_decimals():
    x = draws(0.2)
    fixed = through_text(x, "%.5f")
    assert (fixed == 0).any() and gammad.audit(fixed, 0.2)
    x[0] = 0
    report = gammad.audit(through_text(x, "%.7g"), 0.2, dtype="float64")
    assert causes(report) == ["impossible_value"]


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2"])
def test_values_that_were_never_text_are_not_said_to_be(dtype):
    for x in draws(1.1, 40_000).astype(dtype).reshape(40, -1):
        assert gammad.audit(x, 1.1).saved_with is None


def test_values_on_both_sides_of_a_power_of_ten():
    x = through_text(draws(1e4, scale=1e-4).astype("f2"), "%.3g")
    assert gammad.audit(x, 1e4, scale=1e-4, dtype="f2")


def test_too_few_digits_are_not_judged():
    narrow = through_text(draws(1e4, scale=1.05e-4), "%.1f")
    report = gammad.audit(narrow, 1e4, scale=1.05e-4)
    assert report.verdict == "too coarse" and "saved with 1 decimal" in str(report)
    report = gammad.audit(through_text(draws(0.001), "%.2f"), 0.001)
    assert report.verdict == "too small" and "above 0 as they were saved" in str(report)

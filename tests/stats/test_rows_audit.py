"""The audit of Dirichlet's whole rows, in Python and in gammactl."""

import json

import gammad
import numpy as np
import pytest
from harness import run

ALPHA = [1, 2, 3, 0.05]


@pytest.fixture
def rows():
    return np.random.default_rng(1).dirichlet(ALPHA, 5000)


def audit(x, alpha=ALPHA, **options):
    return gammad.audit(x, distribution="dirichlet", alpha=alpha, **options)


@pytest.fixture(params=["python", "gammactl"])
def findings(request, tmp_path):
    def of_python(x, **options):
        return [(f.cause, f.message) for f in audit(x, **options).findings]

    def of_gammactl(x, **options):
        np.save(tmp_path / "x.npy", x)
        flags = [f"--{name}={value}" for name, value in options.items()]
        flags += ["--distribution=dirichlet", "--alpha=1,2,3,0.05", "--json"]
        result = run("gammactl", "audit", tmp_path / "x.npy", *flags)
        found = json.loads(result.stdout)["findings"]
        assert result.returncode == (1 if found else 0)
        return [(f["cause"], f["message"]) for f in found]

    return of_python if request.param == "python" else of_gammactl


@pytest.mark.parametrize("options", [{}, {"component": 0}])
def test_a_bad_value_in_any_column_fails(findings, rows, options):
    assert findings(rows, **options) == []
    rows[7, 2] += 1e-4
    [(cause, message)] = findings(rows, **options)
    assert cause == "row_sum" and "row 7, whose sum is 1.0001" in message
    rows[9, 3] = -1e-9
    assert findings(rows, **options) == [
        ("negative", "1 value is negative; the first is component 3 of row 9.")
    ]
    rows[:, 1:] = np.nan
    assert findings(rows, **options) == [
        ("nan", "15,000 values are NaN; the first is component 1 of row 0.")
    ]


def test_every_component_is_judged_unless_one_is_named(findings, rows):
    swapped = rows[:, [0, 2, 1, 3]]
    for x in swapped, swapped.ravel():
        [(cause, message)] = findings(x)
        assert cause == "wrong_distribution" and message.startswith("Component 1: ")
        assert findings(x, component=0) == []


def test_rounded_rows_pass(rows):
    for x in rows.astype("f4"), rows.astype("f2"), rows.round(2), rows.round(6).ravel():
        report = audit(x)
        assert str(report) == "Passed, for every component." and report.count == 5000


def test_one_component_is_not_taken_for_rows_that_nearly_add_up():
    x = np.random.default_rng(1).beta(1e6, 1e6, 4000)
    report = audit(x, [1e6, 1e6])
    assert str(report) == "Passed, for component 0." and report.count == 4000


def test_a_component_that_is_always_zero_does_not_keep_the_rest_from_passing(rows):
    x = np.insert(rows, 0, 0, axis=1)
    assert audit(x, [1e-300, *ALPHA])
    assert audit(x, [1e-300, *ALPHA], component=0).verdict == "too coarse"

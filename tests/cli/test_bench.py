"""gammactl bench. Only what it reports is checked, and never how fast that is."""

import pytest
from harness import NUMPY_TYPES


def test_it_measures_real_work_of_the_named_cases(daemon):
    before = daemon.metric("samples_total")
    report = daemon.json("bench", only="shm/", count=1)
    cases = {case["name"]: case for case in report["cases"]}
    wanted = {f"cpu:0/shm/{dtype}/2.3335" for dtype in NUMPY_TYPES}
    assert set(cases) == wanted | {"cpu:0/shm/f64/each"}
    assert all(case["samples_per_second"] > 0 for case in cases.values())
    made = daemon.metric("samples_total") - before
    assert made >= sum(case["count"] for case in cases.values())


def test_count_gives_the_largest_call(daemon):
    result = daemon.ctl("bench", only="count/", count=100)
    names = [
        line.split()[0] for line in result.stdout.splitlines() if "/count/" in line
    ]
    assert names == [
        f"cpu:0/count/{count}/{work}"
        for count in ("1e00", "1e02")
        for work in ("batches", "moments")
    ]


@pytest.mark.parametrize(
    "options, message",
    [
        ({"only": "nothing", "count": 1}, "is in no case's name"),
        ({"count": 0}, "--count is 0"),
    ],
)
def test_bad_options_are_refused(daemon, options, message):
    result = daemon.ctl("bench", **options)
    assert result.returncode == 2 and message in result.stderr

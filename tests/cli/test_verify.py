"""gammactl verify and health. tests/checks shows that each check can fail."""

import json
import signal

import pytest
from harness import Daemon, cuda, run, wait_until

CHECKS = {
    "mean",
    "variance",
    "third moment",
    "fourth moment",
    "chi-squared",
    "lower tail",
    "upper tail",
    "duplicates",
    "serial correlation",
    "next seed",
    "next stream",
    "bytes",
}
QUICK = {"count": 20_000, "shapes": "0.01,2.5", "seed": 1}


def test_the_default_sweep_passes_and_covers_the_range(daemon):
    report = daemon.json("verify", seed=1)
    assert report["passed"] and not report["findings"]
    assert (report["count"], report["false_alarm_rate"]) == (10**7, 1e-5)
    [device] = report["devices"]
    rows = {row["shape"]: row for row in device["shapes"]}
    assert {0.001, 1.1644, 1.4164, 2.3335, 10.076, 1e12} <= rows.keys()
    assert rows[0.001]["log"] and rows[1.1644]["scale"] == 1
    for row in rows.values():
        assert {check["name"] for check in row["checks"]} == CHECKS
        assert not [c for c in row["checks"] if "does not apply" in c["detail"]]


@pytest.mark.address
def test_the_table_has_the_errors_of_the_daemons_own_moments(daemon):
    result = daemon.ctl("verify", **QUICK)
    mean = daemon.moments(shape=2.5, rate=3, count=20_000, seed=1, stream=2)["mean"]
    errors = (3 * mean - 2.5) / (2.5 / 20_000) ** 0.5
    [row] = [line.split() for line in result.stdout.splitlines() if "2.5  " in line]
    assert row[:2] == ["2.5", f"{errors:+.1f}"] and len(row) == 1 + len(CHECKS)
    assert "one run in 100,000" in result.stdout
    assert result.stdout.endswith("Passed.\n") and result.returncode == 0


def test_each_device_gets_its_own_verdict(tmp_path):
    (faults := tmp_path / "faults").write_text("")
    env = cuda(GAMMAD_TEST_FAULTS_FILE=faults)
    with Daemon("--devices=cuda,cpu", "--probe-interval=1000", env=env) as daemon:
        assert "passed, with the same figures" in daemon.ctl("verify", **QUICK).stdout
        daemon.wait_until_idle()  # A kernel that falls idle has a last check.
        faults.write_text("cuda:1=corrupt-all")
        for cause in ("at shape 0.01", "it is quarantined"):
            result = daemon.ctl("verify", json=True, **QUICK)
            report = json.loads(result.stdout)
            assert result.returncode == 1 and not report["passed"]
            assert [d["id"] for d in report["devices"] if not d["passed"]] == ["cuda:1"]
            assert report["findings"][0]["message"].startswith(cause)
        assert daemon.json("verify", devices="cuda:0,cpu", **QUICK)["passed"]


@pytest.mark.parametrize(
    "option, message",
    [
        ({"count": 10}, "from 10000"),
        ({"shapes": "1,nan"}, "each must be from"),
        ({"devices": "ze:3"}, "the daemon lacks"),
    ],
)
def test_bad_options_are_named(daemon, option, message):
    result = daemon.ctl("verify", **option)
    assert result.returncode == 2 and message in result.stderr


def test_one_node_cannot_stand_in_for_another(daemon):
    with Daemon("--devices=cpu") as other:
        result = run("gammactl", "verify", f"--server={daemon.address},{other.address}")
    assert result.returncode == 2 and "verify tests one daemon" in result.stderr


def test_health_fails_while_draining_and_without_a_daemon():
    with Daemon("--devices=cpu", "--grace=1000") as daemon:
        assert daemon.ctl("health").stdout == "serving\n"
        with daemon.stream(shape=1, count=10**12, transport="grpc") as paused:
            paused.stdout.read(8)
            daemon.process.send_signal(signal.SIGTERM)
            wait_until(lambda: "is stopping" in daemon.ctl("health").stderr, "a drain")
            assert daemon.ctl("health").returncode == 3
        assert daemon.stop() == 0
        assert daemon.ctl("health").returncode == 3

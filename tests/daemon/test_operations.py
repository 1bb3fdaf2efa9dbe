"""Settings, logs and metrics."""

import json
import re
import subprocess

import pytest
from harness import METRICS, ROOT, Daemon, level_zero, run, wait_until

MANUAL = "".join(
    (ROOT / f"docs/{page}.md").read_text() for page in ("operations", "monitoring")
)


@pytest.mark.address
def test_a_flag_overrides_a_variable_and_both_the_file(tmp_path):
    (tmp_path / "c.toml").write_text(
        "\ufeff# Saved on Windows\r\n"
        'devices = ["cpu"]\r\nthreads = 1\r\nmax_calls = 11 # each\r\n'
        'memory = "1.5 GiB"\r\ngrace = 0.5\r\ninsecure = false\r\n'
        'metrics = "127.0.0.1:0"\r\n'
    )
    env = {"GAMMAD_CONFIG": tmp_path / "c.toml", "GAMMAD_MEMORY": ""}
    env |= {"GAMMAD_THREADS": 2, "GAMMAD_MAX_CALLS": "012"}
    with Daemon("--threads=3", env=env) as daemon:
        assert "3 threads" in daemon.devices()["cpu:0"]["name"]
        assert daemon.metric("calls_limit") == 12
        assert daemon.metric("memory_budget_bytes") == 3 << 29


def test_sizes_and_counts_may_have_an_exponent(tmp_path):
    (tmp_path / "c").write_text("memory = 8e9")
    limits = [f"--config={tmp_path}/c", "--max-calls=1e3", "--tenant-memory=1e2MiB"]
    with Daemon("--devices=cpu", METRICS, *limits) as daemon:
        assert daemon.metric("memory_budget_bytes") == 8 * 10**9
        assert daemon.metric("calls_limit") == 1000


def settings():
    flags = re.findall(r"^ {2,10}--([a-z-]+)", run("gammad", "--help").stdout, re.M)
    return sorted(set(flags) - {"version", "check-config"})


def test_every_flag_is_a_variable_a_line_of_the_file_and_in_the_manual(tmp_path):
    def start(**env):
        safe = {"GAMMAD_DEVICES": "cpu:9", "GAMMAD_LISTEN": "unix:s"}
        return run("gammad", env=safe | env, cwd=tmp_path)

    assert len(settings()) > 20
    for name in settings():
        assert f"`--{name}" in MANUAL
        variable = "GAMMAD_" + name.upper().replace("-", "_")
        assert start(**{variable: "?"}).returncode == 2, name
        if name != "config":
            (tmp_path / "c").write_text(f'{name} = "?"')
            result = start(GAMMAD_CONFIG="c", **{variable: ""})
            assert result.returncode == 2 and "no setting" not in result.stderr, name


@pytest.mark.parametrize(
    "text, message",
    [
        (b"\nthread = 2", 'line 2: "thread" is no setting'),
        (b"devices = cpu", "line 1 is not TOML"),
        ("threads = 2".encode("utf-16"), "UTF-8"),
        (b"threads = 1\nthreads = 2", "line 2"),
        (b"max_calls = 1\nmax-calls = 2", "is set twice"),
        (b"[grace]\nseconds = 1", "must be text, a number"),
        (b"memory = 4", "is no size from 32MiB"),
        (b"memory = 8e3", "it is 8000 bytes"),
        (b'memory = "8 gigs"', '" gigs" is no unit'),
        (b'memory = "1,5GiB"', '",5GiB" is no unit'),
        (b'memory = "lots"', "does not start with a number"),
        (b"memory = nan", "is no size"),
        (b"threads = 1.5", "is no whole number"),
        (b"grace = nan", "from 0.001"),
        (b'grace = "30s"', '"30s" is no number of seconds'),
    ],
)
def test_a_bad_config_file_names_its_line(tmp_path, text, message):
    (tmp_path / "c").write_bytes(text)
    result = run(
        "gammad", "--config=c", "--listen=unix:s", "--devices=cpu:9", cwd=tmp_path
    )
    assert result.returncode == 2 and message in result.stderr


def test_the_start_up_line_lists_devices_and_self_tests():
    env = level_zero(ZE_AFFINITY_MASK="0,1", GAMMAD_TEST_FAULTS="ze:1=no-f64")
    with Daemon("--log-format=json", env=env) as daemon:
        line = json.loads(daemon.log.splitlines()[-1])
        assert line["level"] == "info" and line["time"].endswith("Z")
        pattern = r"ze:0 \(.*\) passed with native .* ze:1 \(.*\) failed; cpu:0"
        assert re.search(pattern, line["message"])
        daemon.wait_until_idle()


def test_metrics_count_the_work_and_are_all_in_the_manual(connect, pb):
    with Daemon(METRICS, env=level_zero(ZE_AFFINITY_MASK="0")) as daemon:
        daemon.sample(shape=2, count=500_000, dtype="f32", transport="grpc")
        daemon.moments(shape=2, count=2000)
        connect(daemon).Moments.future(pb.MomentsRequest()).exception()
        assert daemon.metric("requests_total", method="Sample", status="OK") == 1
        assert (
            daemon.metric("requests_total", method="Moments", status="INVALID_ARGUMENT")
            == 1
        )
        assert daemon.metric("samples_total") == 502_000
        assert daemon.metric("device_samples_total", device="ze:0") == 502_000
        assert daemon.metric("bytes_total") == 2_000_000
        for time in ("queue", "kernel", "copy", "tenant_device"):
            assert daemon.metric(f"{time}_seconds_total") > 0
        assert daemon.metric("call_duration_seconds_count", method="Moments") == 2
        assert daemon.metric("call_wait_seconds_bucket", le="+Inf") == 2
        version = run("gammad", "--version").stdout.strip()
        assert daemon.metric("build_info", version=version) == 1
        for name in re.findall(r"^# TYPE (gammad_\w+)", daemon.scrape(), re.M):
            assert f"`{name}`" in MANUAL


def test_metrics_count_the_bytes_of_whole_rows():
    with Daemon(METRICS) as daemon:
        daemon.sample(distribution="dirichlet", alpha="1,2,3", count=1000)
        assert daemon.metric("bytes_total") == 24_000


def test_devices_shows_load(daemon):
    with subprocess.Popen(daemon.command("moments", shape=2, count="1e15")) as busy:
        wait_until(lambda: daemon.devices()["cpu:0"]["load"] > 0.3, "load")
        table = daemon.ctl("devices").stdout
        busy.kill()
    assert re.search(r"cpu:0 +healthy +[1-9]\d+%", table)

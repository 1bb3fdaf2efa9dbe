"""The alert rules under promtool, and the dashboard's queries on a real Prometheus."""

import json
import math
import re
import subprocess
import urllib.parse
import urllib.request

import pytest
import yaml
from harness import METRICS, ROOT, Client, Daemon, Faults, level_zero, wait_until

pytestmark = pytest.mark.deploy

FILES = ROOT / "deploy/helm/gammad/monitoring"
RULES = yaml.safe_load((FILES / "alerts.yaml").read_text())["groups"][0]["rules"]
CALLS = 'gammad_requests_total{tenant="user:a",method="Sample",status="%s"}'
WAITS = 'gammad_call_wait_seconds_bucket{method="Sample",le="%s"}'

# A value for each minute. The daemon is busy, and has had troubles that passed.
HEALTHY = {
    "up{}": "1x30 0 0 1x30",
    'up{job="another program"}': "0x60",
    'gammad_build_info{version="1"}': "1x60",
    'gammad_device_healthy{device="ze:0"}': "1x30 0 0 1x30",
    'gammad_device_healthy{device="ze:1"}': "1x60",
    'gammad_device_quarantines_total{device="ze:0"}': "0x30 1x30",
    "gammad_memory_bytes{}": "80x30 99x5 80x30",
    "gammad_memory_budget_bytes{}": "100x60",
    "gammad_calls{}": "80x60",
    "gammad_calls_limit{}": "100x60",
    CALLS % "OK": "0+600x60",
    CALLS % "RESOURCE_EXHAUSTED": "0+1x60",
    CALLS % "UNAUTHENTICATED": "0+1x60",
    WAITS % 1: "0+600x60",
    WAITS % 3: "0+601x60",
    WAITS % "+Inf": "0+601x60",
}
LOST = {'gammad_device_healthy{device="ze:0"}': "1x30 0x30"}
# What differs from that, and the alerts that then fire at minute 45.
TROUBLES = [
    ({}, []),
    (
        {"up{}": "1x20 0x40", 'gammad_build_info{version="1"}': "1x20 stale"},
        ["GammadDown"],
    ),
    (LOST, ["GammadDeviceQuarantined"]),
    (
        LOST | {'gammad_device_healthy{device="ze:1"}': "1x42 0x20"},
        ["GammadDeviceQuarantined", "GammadNoHealthyDevice"],
    ),
    ({CALLS % "DATA_LOSS": "_x40 1x20"}, ["GammadWrongBits"]),
    ({CALLS % "DATA_LOSS": "1x40 2x20"}, ["GammadWrongBits"]),
    ({CALLS % "DATA_LOSS": "1x60"}, []),
    (
        {'gammad_device_quarantines_total{device="ze:0"}': "0x10 1x10 2x10 3x30"},
        ["GammadDeviceKeepsFailing"],
    ),
    ({"gammad_memory_bytes{}": "95x60"}, ["GammadNearlyFull"]),
    ({"gammad_calls{}": "95x60"}, ["GammadNearlyFull"]),
    ({CALLS % "RESOURCE_EXHAUSTED": "0+60x60"}, ["GammadRefusingCalls"]),
    ({CALLS % "UNAUTHENTICATED": "0+60x60"}, ["GammadRefusedTokens"]),
    ({WAITS % 1: "0+500x60"}, ["GammadCallsWait"]),
]


def promtool(*arguments):
    result = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_alert_fires_in_its_trouble_and_in_no_other(tmp_path):
    def scenario(changes, alerts):
        series = [
            {"series": name.replace("{", '{instance="n",'), "values": values}
            for name, values in (HEALTHY | changes).items()
        ]
        firing = {
            "expr": 'group by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": "45m",
            "exp_samples": [
                {"labels": f'{{alertname="{name}"}}', "value": 1} for name in alerts
            ],
        }
        return {"interval": "1m", "input_series": series, "promql_expr_test": [firing]}

    tested = {name for _, alerts in TROUBLES for name in alerts}
    assert tested == {rule["alert"] for rule in RULES}
    assert all(f"`{n}`" in (ROOT / "docs/monitoring.md").read_text() for n in tested)
    tests = [scenario(*trouble) for trouble in TROUBLES]
    suite = {"rule_files": [str(FILES / "alerts.yaml")], "tests": tests}
    (tmp_path / "suite.yaml").write_text(yaml.safe_dump(suite))
    promtool("check", "rules", FILES / "alerts.yaml")
    promtool("test", "rules", tmp_path / "suite.yaml")


class Prometheus(Client):
    def __init__(self, daemon, folder):
        target = re.search(r"http://(\S+)/metrics", daemon.log)[1]
        job = {"job_name": "any", "static_configs": [{"targets": [target]}]}
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(FILES / "alerts.yaml")],
            "scrape_configs": [job],
        }
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        self.log = folder / "prometheus.log"
        with open(self.log, "w") as log:
            flags = ["--config.file=config.yaml", "--storage.tsdb.path=data"]
            flags += ["--web.listen-address=127.0.0.1:0"]
            super().__init__(["prometheus", *flags], cwd=folder, stderr=log)

    def query(self, expression):
        def ready():
            text = self.log.read_text()
            assert self.poll() is None, text
            return "Server is ready" in text and re.search(r'on" address=(\S+)', text)

        address = wait_until(ready, "Prometheus")[1]
        url = f"http://{address}/api/v1/query?query={urllib.parse.quote(expression)}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url) as reply:
            results = json.load(reply)["data"]["result"]
        return [(result["metric"], float(result["value"][1])) for result in results]


def test_every_panel_has_data_while_a_tile_fails(tmp_path):
    dashboard = json.loads((FILES / "dashboard.json").read_text())
    faults = Faults(tmp_path)
    env = level_zero(ZE_AFFINITY_MASK="0,1") | faults.env
    with (
        Daemon("--devices=ze", METRICS, env=env) as daemon,
        Prometheus(daemon, tmp_path) as prometheus,
    ):

        def work():
            daemon.sample(shape=2, count=2**19, transport="grpc")

        def show(target):
            query = target["expr"].replace("$instance", ".*")
            return prometheus.query(query.replace("$__rate_interval", "1h"))

        def alerts():
            return {
                (labels["alertname"], labels.get("device"))
                for labels, _ in prometheus.query('ALERTS{device!=""}')
            }

        work()
        wait_until(lambda: prometheus.query("gammad_bytes_total > 0"), "a scrape")
        assert alerts() == set()
        faults.set("ze:1=lost")
        wait_until(lambda: work() or daemon.healthy() == ["ze:0"], "a quarantine")
        work()
        newest = f"gammad_bytes_total >= {daemon.metric('bytes_total')}"
        wait_until(lambda: prometheus.query(newest), "a later scrape")
        assert wait_until(alerts, "an alert") == {("GammadDeviceQuarantined", "ze:1")}

        shown = {}
        for panel in dashboard["panels"]:
            for target in panel["targets"]:
                shown[panel["title"]] = results = show(target)
                assert any(math.isfinite(value) for _, value in results), target
                for label in re.findall(r"{{(\w+)}}", target["legendFormat"]):
                    assert all(label in labels for labels, _ in results), target
        assert shown["Quarantined devices"] == shown["Healthy devices"] == [({}, 1)]
        quarantines = shown["Quarantines in the last hour"]
        assert [labels["device"] for labels, value in quarantines if value] == ["ze:1"]
        assert shown["Bytes delivered, by tenant"][0][1] > 0
        for rule in RULES:
            for name in re.findall(r"gammad_\w+", rule["expr"]):
                assert prometheus.query(name), name

"""What the chart renders and refuses, and what a real kube-apiserver says to it."""

import re
from contextlib import suppress

import pytest
import yaml
from harness import run, wait_until
from kube_cluster import CHART, ApiError, helm, running_cluster

pytestmark = pytest.mark.deploy

POOL = {"kind": "Deployment", "tls": {"secret": "tls"}, "tokens": {"secret": "tokens"}}
ON = {"enabled": True, "labels": {"a": "1"}}
MONITORED = {"metrics": {"serviceMonitor": ON, "alerts": ON, "dashboard": ON}}
ODD = 'a: "b"\n- {{ .Release.Name }} #é'
EVERYTHING = MONITORED | {
    "image": {
        "repository": "host:5000/a/b",
        "digest": "sha256:" + "0" * 64,
        "pullSecrets": ["1e3"],
    },
    "resources": {"requests": {"cpu": "1500m"}, "limits": {"cpu": 4, "memory": "9G"}},
    "settings": {"max-calls": 100, "hang-timeout": 1e6, "tenant-memory": "1.5GiB"},
    "user": 1000680000,
    "adminUsers": [0, 1000680002],
    "maxUnavailable": "10%",
    "env": [{"name": "ODD", "value": ODD}],
    "podLabels": {"team": "true"},
    "podAnnotations": {"note": ODD},
    "nodeSelector": {"rack": "1"},
    "affinity": {"nodeAffinity": {}},
    "tolerations": [{"operator": "Exists"}],
    "priorityClassName": "system-node-critical",
    "runtimeClassName": "nvidia",
}
BARE = {"metrics": {"enabled": False}, "networkPolicy": {"enabled": False}}
# The values, and the daemon's devices and GPU claims.
GPUS = {
    "none": ({}, "cpu", {}),
    "intel": ({"vendor": "intel", "groups": [109]}, "ze", {"gpu.intel.com/i915": 1}),
    "nvidia": ({"vendor": "nvidia", "count": 4}, "cuda", {"nvidia.com/gpu": 4}),
    "amd": ({"vendor": "amd", "count": 2, "groups": [109]}, "hip", {"amd.com/gpu": 2}),
}
VARIANTS = {
    f"{name}-{vendor}": base | {"gpu": gpu}
    for name, base in {"local": {}, "pool": POOL}.items()
    for vendor, (gpu, _, _) in GPUS.items()
} | {
    "local-all-intel": {
        "gpu": {"vendor": "intel", "resource": "gpu.intel.com/xe", "count": "all"},
        "client": {"gpu": True},
    },
    "local-all-nvidia": {"gpu": {"vendor": "nvidia", "count": "all"}},
    "local-everything": EVERYTHING | {"socket": {"group": 1000680001}},
    "local-tokens": {"tokens": {"secret": "t"}, "settings": {"access-log": True}},
    "local-bare": BARE | {"socket": {"chown": False}},
    "pool-everything": EVERYTHING | POOL,
    "pool-certificates": {
        "kind": "Deployment",
        "tls": {"secret": "1", "clientCaSecret": "no"},
        "gpu": {"vendor": "nvidia", "resource": "nvidia.com/mig-1g.5gb"},
    },
    "pool-bare": BARE | {"kind": "Deployment", "insecure": True, "preStopSeconds": 0},
}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("helm")

    def call(values, release="gammad", namespace="default"):
        options = [release, CHART, f"--namespace={namespace}"]
        return helm(folder, "template", *options, values=values)

    return call


@pytest.fixture(scope="module")
def render(template):
    def call(*arguments):
        result = template(*arguments)
        assert result.returncode == 0, result.stderr
        return {thing["kind"]: thing for thing in yaml.safe_load_all(result.stdout)}

    return call


def pod_of(things):
    return things.get("DaemonSet", things.get("Deployment"))["spec"]["template"]


def daemon_of(things):
    return pod_of(things)["spec"]["containers"][0]


def add_kind(cluster, kind):
    """Declares the kind with any contents: its schema is the Prometheus Operator's."""
    group, plural = "monitoring.coreos.com", kind.lower() + "s"
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [version | {"schema": {"openAPIV3Schema": anything}}],
        },
    }
    cluster.create(definition)

    def is_served():
        # The group may be listed before it is served.
        with suppress(ApiError):
            groups = [g["name"] for g in cluster.call("GET", "/apis")["groups"]]
            return group in groups and kind in str(
                cluster.call("GET", f"/apis/{group}/v1")
            )

    wait_until(is_served, "the new kind")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.add_namespace("local", "privileged")
        started.add_namespace("pool", "restricted")
        runtime = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass"}
        started.create(runtime | {"metadata": {"name": "nvidia"}, "handler": "nvidia"})
        for kind in ("ServiceMonitor", "PrometheusRule"):
            add_kind(started, kind)
        yield started


def as_pod(things, namespace):
    """Admission looks at pods, and not at the templates that they come from."""
    pod = pod_of(things)
    metadata = pod["metadata"] | {"name": "daemon", "namespace": namespace}
    return pod | {"apiVersion": "v1", "kind": "Pod", "metadata": metadata}


@pytest.mark.parametrize("name", VARIANTS)
def test_the_api_server_and_the_daemon_accept(cluster, render, name):
    namespace = name.split("-")[0]
    things = render(VARIANTS[name], "1.x" + "y" * 50, namespace)
    for thing in [*things.values(), as_pod(things, namespace)]:
        cluster.create(thing, dry_run=True)
    # The Secrets' files are not here.
    arguments = [a for a in daemon_of(things)["args"] if "--tokens" not in a]
    result = run("gammad", *arguments, "--check-config", "--tokens=/dev/null/none")
    assert result.returncode == 2 and "cannot read" in result.stderr


def test_the_api_server_can_refuse(cluster, render):
    with pytest.raises(ApiError, match="violates PodSecurity"):
        cluster.create(as_pod(render({}), "pool"), dry_run=True)
    workload = render({})["DaemonSet"]
    workload["spec"]["replicas"] = 1
    with pytest.raises(ApiError, match="unknown field"):
        cluster.create(workload, dry_run=True)


def test_it_passes_lint_and_has_the_daemons_version(tmp_path):
    result = helm(tmp_path, "lint", "--strict", CHART, values={})
    assert result.returncode == 0, result.stdout
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert chart["appVersion"] == run("gammad", "--version").stdout.strip()


def gpus_of(container):
    return {k: v for k, v in container["resources"]["limits"].items() if "/" in k}


@pytest.mark.parametrize("vendor", GPUS)
def test_a_vendor_sets_the_devices_and_the_claim(render, vendor):
    gpu, devices, claims = GPUS[vendor]
    daemon = daemon_of(render({"gpu": gpu}))
    assert f"--devices={devices}" in daemon["args"] and gpus_of(daemon) == claims


def test_a_daemon_that_sees_all_gpus_leaves_them_to_its_clients(render):
    intel = render(VARIANTS["local-all-intel"])
    assert gpus_of(daemon_of(intel)) == {"gpu.intel.com/monitoring": 1}
    assert gpus_of(intel["Pod"]["spec"]["containers"][0]) == {"gpu.intel.com/xe": 1}
    nvidia = daemon_of(render(VARIANTS["local-all-nvidia"]))
    assert not gpus_of(nvidia)
    assert {"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"} in nvidia["env"]


@pytest.mark.parametrize(
    ("limit", "percent", "budget"),
    [("1.5Gi", 50, 768), ("1G", 75, 714), (2**31, 25, 512), ("1Ti", 90, 943718)],
)
def test_the_budget_follows_the_limit(render, limit, percent, budget):
    values = {"resources": {"limits": {"memory": limit}}}
    things = render(values | {"memoryBudgetPercent": percent})
    assert f"--memory={budget}MiB" in daemon_of(things)["args"]


def test_an_upgrade_has_no_surge_and_the_drain_fits(render):
    times = {"preStopSeconds": 20, "drainSeconds": 100}
    for base, strategy, wait in [({}, "updateStrategy", 0), (POOL, "strategy", 20)]:
        things = render(base | times)
        spec = things[base.get("kind", "DaemonSet")]["spec"]
        assert spec[strategy]["rollingUpdate"] == {"maxSurge": 0, "maxUnavailable": 1}
        assert "--grace=100" in daemon_of(things)["args"]
        assert pod_of(things)["spec"]["terminationGracePeriodSeconds"] > wait + 100 + 2
        assert ("lifecycle" in daemon_of(things)) == bool(wait)


def test_the_network_policy_opens_each_port_to_its_own_peers_alone(render):
    def opened(**peers):
        spec = render(POOL | {"networkPolicy": peers})["NetworkPolicy"]["spec"]
        assert spec["policyTypes"] == ["Ingress", "Egress"] and "egress" not in spec
        rules = spec.get("ingress", [])
        return {port["port"]: rule["from"] for rule in rules for port in rule["ports"]}

    some, others = [{"podSelector": {}}], [{"ipBlock": {"cidr": "192.0.2.0/24"}}]
    assert opened(clients=some, scrapers=others) == {7411: some, 9411: others}
    assert opened(clients=[], scrapers=[]) == {}


def test_the_service_monitor_finds_the_metrics_port(render):
    things = render(MONITORED)
    monitor, service = things["ServiceMonitor"]["spec"], things["Service"]
    wanted = monitor["selector"]["matchLabels"]
    assert wanted.items() <= service["metadata"]["labels"].items()
    targets = {port["name"]: port["targetPort"] for port in service["spec"]["ports"]}
    ports = {port["name"]: port["containerPort"] for port in daemon_of(things)["ports"]}
    port = ports[targets[monitor["endpoints"][0]["port"]]]
    assert f"--metrics=0.0.0.0:{port}" in daemon_of(things)["args"]


def test_the_chart_has_the_alerts_and_the_dashboard_as_their_files_do(render):
    things, files = render(MONITORED), CHART / "monitoring"
    rules = yaml.safe_load((files / "alerts.yaml").read_text())
    assert things["PrometheusRule"]["spec"] == rules
    dashboard = things["ConfigMap"]
    assert dashboard["data"] == {"gammad.json": (files / "dashboard.json").read_text()}
    assert dashboard["metadata"]["labels"]["grafana_dashboard"] == "1"
    assert not {"PrometheusRule", "ConfigMap"} & render({}).keys()


def test_no_pod_is_an_admin_or_logged_unless_the_values_say_so(render):
    def admins(values):
        arguments = daemon_of(render(values))["args"]
        assert "--access-log" not in arguments
        return arguments[arguments.index("--admin-users") + 1]

    assert admins({"settings": {"access-log": False}}) == ""
    assert admins(EVERYTHING) == "0,1000680002"


def test_a_daemon_set_can_have_tokens(render):
    things = render(VARIANTS["local-tokens"])
    assert "--tokens=/etc/gammad/tokens" in daemon_of(things)["args"]
    mounts = {m["name"]: m["mountPath"] for m in daemon_of(things)["volumeMounts"]}
    assert (mounts["socket"], mounts["credentials"]) == ("/run/gammad", "/etc/gammad")
    (source,) = pod_of(things)["spec"]["volumes"][-1]["projected"]["sources"]
    assert source["secret"]["name"] == "t"


def test_text_stays_text_and_no_service_adds_variables(render):
    things = render(EVERYTHING)
    assert pod_of(things)["metadata"]["annotations"] == {"note": ODD}
    assert {"name": "ODD", "value": ODD} in daemon_of(things)["env"]
    for pod in (pod_of(things), things["Pod"]):
        assert pod["spec"]["enableServiceLinks"] is False


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"image": {}}, "set image.repository"),
        ({"replica": 2}, "replica"),
        ({"gpu": {"vendor": "arm"}}, "gpu.vendor"),
        ({"gpu": {"vendor": "amd", "count": "all"}}, "AMD's device plugin"),
        ({"gpu": {"count": 2}}, "need gpu.vendor"),
        ({"user": 0}, "user"),
        ({"settings": {"listen": "unix:/s"}}, "listen"),
        ({"socket": {"hostPath": "/run"}}, "socket.hostPath"),
        ({"socket": {"hostPath": "/run/gammad/.."}}, "socket.hostPath"),
        ({"resources": {"limits": {"memory": None}}}, "memory"),
        ({"resources": {"limits": {"memory": "512m"}}}, "limits.memory"),
        ({"resources": {"limits": {"memory": "64Mi"}}}, "leave 32 MiB"),
        ({"resources": {"requests": {"cpu": "0"}}}, "requests.cpu"),
        ({"maxUnavailable": "0%"}, "maxUnavailable"),
        ({"podLabels": {"app.kubernetes.io/name": "x"}}, "the chart's own"),
        ({"tls": {"secret": "tls"}}, "need kind=Deployment"),
        ({"kind": "Deployment"}, "needs tls.secret, with"),
        (POOL | {"tokens": {}}, "needs tls.secret, with"),
        (POOL | {"tls": {}, "insecure": True}, "no token unencrypted"),
        (POOL | {"tls": {"clientCaSecret": "ca"}}, "clientCaSecret needs tls.secret"),
        (POOL | {"port": 9411}, "must differ"),
        (POOL | {"gpu": {"vendor": "intel", "count": "all"}}, "needs kind=DaemonSet"),
        ({"metrics": MONITORED["metrics"] | {"enabled": False}}, "metrics.enabled"),
    ],
)
def test_bad_values_are_named(template, values, message):
    result = template(values)
    # Helm's versions write a value's path with dots or with slashes.
    assert result.returncode != 0 and re.search(message, result.stderr), result.stderr

"""Helm installs and upgrades the chart, and real daemons run as its pods."""

import base64
import hashlib
import json
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
import yaml
from harness import Client, Daemon, environment, flags
from kube_cluster import CHART, ApiError, helm, running_cluster
from kube_nodes import running_nodes

pytestmark = pytest.mark.deploy

SPEC = {"shape": 0.7, "seed": 5}
SUMMARY = SPEC | {"count": 3_000_000}
TOKEN, NEXT_TOKEN = "first-0123456789abcdef", "second-0123456789abcdef"
NAME = "gammad.remote.svc"
MIB = 1 << 20
QUICK = {
    "drainSeconds": 1,
    "minReadySeconds": 0,
    "resources": {"requests": {"cpu": "500m"}, "limits": {"memory": "1Gi"}},
}
SCRAPE = (
    "import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read().decode())"
)
UPGRADED = {"image": {"repository": "gammad", "tag": "next"}}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as started:
        started.start_controllers()
        yield started


@pytest.fixture(scope="module")
def nodes(cluster, tmp_path_factory):
    with running_nodes(cluster, tmp_path_factory.mktemp("nodes")) as started:
        for i in range(3):
            started.add(f"node{i}", {"rack": "ab"[i // 2]}, {"nvidia.com/gpu": "1"})
        yield started


@pytest.fixture(scope="module")
def reference():
    with Daemon("--devices=cpu", "--threads=1") as daemon:
        yield daemon


def deploy(cluster, namespace, values):
    arguments = ["upgrade", "--install", "gammad", CHART, f"--namespace={namespace}"]
    result = helm(cluster.folder, *arguments, values=values)
    assert result.returncode == 0, result.stderr


def wait_for_daemons(nodes, namespace, count, after=()):
    """Waits for so many to be ready. Those in `after` must go first, one at a time."""

    def replaced():
        daemons = [pod for pod in nodes.pods(namespace) if pod.is_daemon]
        ready = [pod for pod in daemons if pod.ready]
        assert not after or len(ready) >= count - 1
        return len(ready) == count and all(pod.gone for pod in after) and ready

    return nodes.wait_until(replaced, "the daemons")


def start_idle(cluster, nodes, pod):
    """Runs a pod that does nothing itself, to run commands in."""
    pod["spec"]["containers"][0]["command"] = ["sleep", "infinity"]
    name, namespace = (pod["metadata"][key] for key in ("name", "namespace"))
    cluster.create(pod)
    return nodes.wait_until(
        lambda: [
            p.sandbox for p in nodes.pods(namespace) if p.name == name and p.ready
        ],
        "the client's pod",
    )[0]


def ask(sandbox, command, **options):
    result = sandbox.run("gammactl", command, *flags(json=True, **options))
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@contextmanager
def repeating(*steps):
    """Runs each step over and over while the block lasts, and raises its failure."""
    stop = threading.Event()

    def repeat(step):
        while not stop.wait(0.1):
            step()

    with ThreadPoolExecutor(len(steps)) as pool:
        loops = [pool.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            stop.set()
    for loop in loops:
        loop.result()


@contextmanager
def one_long_request(sandbox, reference, transport):
    """Gives a step that reads on. In the end, all that was read must be right."""
    spec = SPEC | {"count": 10**12, "output": "-"}
    got, wanted, sizes = hashlib.sha256(), hashlib.sha256(), []

    def read(size=MIB // 4):
        data = client.stdout.read(size)
        assert len(data) == size, client.stderr.read()
        got.update(data)
        sizes.append(size)

    options = flags(transport=transport, **spec)
    with sandbox.popen("gammactl", "sample", *options) as client:
        try:
            read()
            yield read
        finally:
            client.kill()
    command = reference.command("sample", **spec)
    with Client(command, env=environment(), stdout=subprocess.PIPE) as expected:
        for size in sizes:
            wanted.update(expected.stdout.read(size))
    assert got.digest() == wanted.digest()


def read_until_served(nodes, read, client, daemons, tenant):
    """Reads past what the old daemons had sent. A slow reader needs but one new one."""

    def has_served(daemon):
        ports = daemon.sandbox.spec["containers"][0]["ports"]
        (port,) = (each["containerPort"] for each in ports if each["name"] == "metrics")
        url = f"http://{daemon.sandbox.address}:{port}/metrics"
        metrics = client.run("python3", "-c", SCRAPE, url)
        assert metrics.returncode == 0, metrics.stderr
        return re.search(rf'_bytes_total{{tenant="{tenant}"}} [1-9]', metrics.stdout)

    def read_on():
        read(4 * MIB)
        return any(map(has_served, daemons))

    nodes.wait_until(read_on, "samples from a new daemon")


def secret(name, files):
    data = {key: base64.b64encode(value).decode() for key, value in files.items()}
    metadata = {"name": name, "namespace": "remote"}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}


def add_credentials(cluster, folder):
    def certify(name, options=""):
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        command += f" -days 1 -keyout key -out crt -subj /CN={name} {options}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        return {
            f"tls.{part}": (folder / part)
            .rename(folder / f"{name}.{part}")
            .read_bytes()
            for part in ("crt", "key")
        }

    ca = {"ca.crt": certify("ca")["tls.crt"]}
    signed = "-CA ca.crt -CAkey ca.key"
    tokens = {"token": TOKEN.encode(), "next": NEXT_TOKEN.encode()}
    for name, files in {
        "tls": certify("daemon", f"{signed} -addext subjectAltName=DNS:{NAME}"),
        "ca": ca,
        "tokens": {"tokens": f"team {TOKEN}".encode()},
        "client": certify("client", signed) | ca | tokens,
    }.items():
        cluster.create(secret(name, files))


def remote_client():
    files = {"CA": "ca.crt", "CERT": "tls.crt", "KEY": "tls.key", "TOKEN_FILE": "token"}
    env = {name: f"/secret/{file}" for name, file in files.items()}
    env["SERVER"] = f"{NAME}:7411"
    container = {
        "name": "client",
        "image": "gammad",
        "env": [{"name": f"GAMMAD_{k}", "value": v} for k, v in env.items()],
        "volumeMounts": [{"name": "secret", "mountPath": "/secret"}],
        "securityContext": {
            "readOnlyRootFilesystem": True,
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"]},
        },
    }
    source = {"sources": [{"secret": {"name": "client"}}]}
    spec = {
        "restartPolicy": "Never",
        "containers": [container],
        "volumes": [{"name": "secret", "projected": source}],
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": 1000,
            "runAsGroup": 1000,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    }
    metadata = {"name": "client", "namespace": "remote"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


# The pool claims every GPU, so the scheduler could place no surge. They are only
# names, so the samples come from the CPU.
POOL = QUICK | {
    "kind": "Deployment",
    "preStopSeconds": 1,
    "gpu": {"vendor": "nvidia"},
    "settings": {"devices": "cpu"},
    "tls": {"secret": "tls", "clientCaSecret": "ca"},
    "tokens": {"secret": "tokens"},
}


@pytest.fixture(scope="module")
def remote(cluster, nodes, tmp_path_factory):
    """The pod of a client of three daemons that need TLS, a certificate and a token."""
    cluster.add_namespace("remote", "restricted")
    add_credentials(cluster, tmp_path_factory.mktemp("pki"))
    deploy(cluster, "remote", POOL)
    wait_for_daemons(nodes, "remote", 3)
    nodes.wait_until(lambda: [n for _, n in nodes.names].count(NAME) == 3, "its name")
    return start_idle(cluster, nodes, remote_client())


def test_a_pool_is_replaced_under_load(cluster, nodes, reference, remote):
    expected, served = reference.figures(**SUMMARY), set()

    def summarise():
        result = ask(remote, "moments", **SUMMARY)
        assert result | {"devices": None} == expected
        served.update(device.split(":")[0] for device in result["devices"])

    old = wait_for_daemons(nodes, "remote", 3)
    with one_long_request(remote, reference, "grpc") as read:
        with repeating(summarise, read):
            nodes.wait_until(lambda: len(served) == 3, "work for each old daemon")
            deploy(cluster, "remote", POOL | UPGRADED)
            new = wait_for_daemons(nodes, "remote", 3, after=old)
            nodes.wait_until(lambda: len(served) == 6, "work for each new daemon")
        read_until_served(nodes, read, remote, new, "token:team")


def test_the_pool_needs_its_secrets_and_follows_them(cluster, nodes, remote):
    def admitted(*prefix, **options):
        command = [*prefix, "gammactl", "moments", *flags(**SUMMARY, **options)]
        status = remote.run(*command).returncode
        assert status in (0, 3)
        return status == 0

    assert admitted() and not admitted("env", "GAMMAD_CERT=", "GAMMAD_KEY=")
    assert not admitted(token_file="/secret/next")
    both = secret("tokens", {"tokens": f"team {TOKEN}\nteam {NEXT_TOKEN}".encode()})
    cluster.call("PUT", "/api/v1/namespaces/remote/secrets/tokens", both)
    for daemon in wait_for_daemons(nodes, "remote", 3):
        daemon.sandbox.refresh_secrets()
    nodes.wait_until(lambda: admitted(token_file="/secret/next"), "the new token")


def test_a_daemon_is_confined_and_knows_its_share(nodes, remote):
    pod = wait_for_daemons(nodes, "remote", 3)[0].sandbox
    assert ask(pod, "devices")["memory_budget"] == 512 * MIB
    assert pod.run("printenv", "GAMMAD_THREADS").stdout == "1\n"
    assert pod.run("id", "-u").stdout == "7411\n"
    assert "Read-only file system" in pod.run("touch", "/x").stderr


def test_the_budget_lets_one_daemon_be_evicted_at_a_time(cluster, nodes, remote):
    def evict(pod):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction"}
        eviction["metadata"] = {"name": pod.name}
        cluster.call("POST", f"{pod.path}/eviction", eviction)

    first, second, _ = wait_for_daemons(nodes, "remote", 3)
    path = "/apis/policy/v1/namespaces/remote/poddisruptionbudgets/gammad"
    nodes.wait_until(
        lambda: cluster.call("GET", path)["status"]["disruptionsAllowed"], "the budget"
    )
    # With every node cordoned, nothing replaces the first.
    with cordoned(cluster):
        evict(first)
        with pytest.raises(ApiError, match="disruption budget"):
            evict(second)


@contextmanager
def cordoned(cluster):
    def cordon(value):
        for node in cluster.items("/api/v1/nodes"):
            path = f"/api/v1/nodes/{node['metadata']['name']}"
            cluster.call("PATCH", path, {"spec": {"unschedulable": value}})

    cordon(True)
    try:
        yield
    finally:
        cordon(False)


LOCAL = QUICK | {"nodeSelector": {"rack": "a"}}


@pytest.fixture(scope="module")
def local(cluster, nodes):
    """A function that starts the chart's client pod on a node, to run commands in."""
    cluster.add_namespace("local", "privileged")
    deploy(cluster, "local", LOCAL)
    hook = helm(cluster.folder, "get", "hooks", "gammad", "--namespace=local").stdout

    def start(name, node, **security):
        pod = yaml.safe_load(hook)
        pod["metadata"]["name"] = name
        pod["spec"]["nodeName"] = node
        pod["spec"]["securityContext"] |= security
        if security:
            del pod["spec"]["initContainers"]
        return start_idle(cluster, nodes, pod)

    wait_for_daemons(nodes, "local", 2)
    return start


def test_the_client_pod_gets_shared_memory_by_its_group(
    cluster, nodes, reference, local
):
    result = helm(cluster.folder, "test", "gammad", "--namespace=local")
    (pod,) = (pod for pod in nodes.pods("local") if pod.name == "gammad-client")
    assert result.returncode == 0, result.stderr + pod.sandbox.log
    assert pod.sandbox.run("id", "-u").stdout == "7413\n"
    expected = reference.ctl("sample", shape=2.5, count=10, seed=42, output="-")
    assert expected.stdout.count("\n") == 10 and expected.stdout in pod.sandbox.log

    stranger = local("stranger", "node0", supplementalGroups=[])
    assert "Permission denied" in stranger.run("gammactl", "devices").stderr


def test_each_nodes_daemon_is_replaced_under_load(cluster, nodes, reference, local):
    old = wait_for_daemons(nodes, "local", 2)
    clients = {pod.node: local(f"on-{pod.node}", pod.node) for pod in old}
    with ExitStack() as stack:
        reads = {
            node: stack.enter_context(one_long_request(client, reference, "shm"))
            for node, client in clients.items()
        }
        with repeating(*reads.values()):
            deploy(cluster, "local", LOCAL | UPGRADED)
            new = wait_for_daemons(nodes, "local", 2, after=old)
        for pod in new:
            read_until_served(
                nodes, reads[pod.node], clients[pod.node], [pod], "user:7413"
            )

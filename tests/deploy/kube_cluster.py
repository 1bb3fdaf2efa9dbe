"""A real Kubernetes control plane on loopback, and Helm."""

import json
import secrets
import socket
import ssl
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from harness import BUILD, PATIENCE, ROOT, wait_until

# An object of the API, or a chart's values.
Json = dict[str, Any]

CHART = ROOT / "deploy/helm/gammad"
TOOLS = BUILD / "tools/bin"


def helm(
    folder: Path, *arguments: object, values: Json | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs it with the kubeconfig in this folder, and none of the user's."""
    options = []
    if values is not None:
        values = {"image": {"repository": "gammad"}} | values
        options = ["--values=-"]
    return subprocess.run(
        [TOOLS / "helm", *map(str, arguments), *options],
        input=json.dumps(values),
        env={"HOME": str(folder), "KUBECONFIG": str(folder / "kubeconfig")},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def path_of(thing: Json) -> str:
    """The collection that an object belongs to."""
    version, kind = thing["apiVersion"], thing["kind"].lower()
    namespace = thing["metadata"].get("namespace")
    return "/".join(
        ["/apis" if "/" in version else "/api", version]
        + (["namespaces", namespace] if namespace else [])
        + [kind.replace("policy", "policie").replace("class", "classe") + "s"]
    )


class ApiError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for _ in range(count)
        ]


class Cluster:
    """etcd and kube-apiserver, which run until the stack is closed."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder = folder
        self._stack = stack
        self._programs: dict[str, subprocess.Popen[bytes]] = {}
        self._token = secrets.token_hex(16)
        store, peer, port = _free_ports(3)
        self._url = f"https://127.0.0.1:{port}"
        self._write_credentials()
        self._start(
            "etcd",
            f"--listen-client-urls=http://127.0.0.1:{store}",
            f"--advertise-client-urls=http://127.0.0.1:{store}",
            f"--listen-peer-urls=http://127.0.0.1:{peer}",
        )
        self._start(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{store}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            "--tls-cert-file=api.pem",
            "--tls-private-key-file=api.key",
            "--token-auth-file=tokens.csv",
            "--anonymous-auth=false",
            "--service-cluster-ip-range=198.51.100.0/24",
            f"--service-account-issuer={self._url}",
            "--service-account-key-file=api.pem",
            "--service-account-signing-key-file=api.key",
            # No controller runs that would make the accounts or lift the taints.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        )
        wait_until(self._ready, "kube-apiserver")

    def start_controllers(self) -> None:
        """Starts the programs that make, place, replace and list a workload's pods."""
        common = ["--kubeconfig=kubeconfig", "--secure-port=0", "--leader-elect=false"]
        self._start("kube-scheduler", *common)
        self._start(
            "kube-controller-manager",
            "--controllers=daemonset,deployment,replicaset,endpointslice,disruption",
            *common,
        )

    def call(self, method: str, path: str, body: Json | None = None) -> Any:
        kind = "strategic-merge-patch+json" if method == "PATCH" else "json"
        request = urllib.request.Request(
            self._url + path,
            None if body is None else json.dumps(body).encode(),
            {
                "Authorization": f"Bearer {self._token}",
                "Content-Type": f"application/{kind}",
            },
            method=method,
        )
        try:
            with self._opener.open(request, timeout=PATIENCE) as reply:
                # It only warns of a field that is deprecated, or has no effect.
                if method == "POST" and reply.headers["Warning"]:
                    raise ApiError(reply.status, reply.headers["Warning"])
                is_json = reply.headers.get_content_type() == "application/json"
                return json.load(reply) if is_json else reply.read()
        except urllib.error.HTTPError as error:
            raise ApiError(error.code, error.read().decode()) from None

    def items(self, path: str) -> list[Json]:
        return list(self.call("GET", path)["items"])

    def create(self, thing: Json, dry_run: bool = False) -> Json:
        query = "?fieldValidation=Strict" + ("&dryRun=All" if dry_run else "")
        return dict(self.call("POST", path_of(thing) + query, thing))

    def add_namespace(self, name: str, pod_security: str) -> None:
        labels = {"pod-security.kubernetes.io/enforce": pod_security}
        metadata = {"name": name, "labels": labels}
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})

    def _write_credentials(self) -> None:
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        command += " -days 1 -keyout api.key -out api.pem -subj /CN=api"
        command += " -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            command.split(), cwd=self.folder, check=True, capture_output=True
        )
        authority = str(self.folder / "api.pem")
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}),
            urllib.request.HTTPSHandler(
                context=ssl.create_default_context(cafile=authority)
            ),
        )
        (self.folder / "tokens.csv").write_text(f"{self._token},t,t,system:masters\n")
        server = {"server": self._url, "certificate-authority": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "t", "cluster": server}],
            "users": [{"name": "t", "user": {"token": self._token}}],
            "contexts": [{"name": "t", "context": {"cluster": "t", "user": "t"}}],
            "current-context": "t",
        }
        (self.folder / "kubeconfig").touch(0o600)
        (self.folder / "kubeconfig").write_text(json.dumps(config))

    def _start(self, name: str, *arguments: str) -> None:
        with open(self.folder / f"{name}.log", "w") as log:
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", TOOLS / name, *arguments],
                cwd=self.folder,
                # Collecting garbage is a good part of the time that they take to start.
                env={"GOGC": "400", "PATH": "/usr/bin:/bin"},
                stdout=log,
                stderr=log,
            )
        self._programs[name] = self._stack.enter_context(process)
        self._stack.callback(process.kill)

    def check(self) -> None:
        for name, process in self._programs.items():
            assert process.poll() is None, (self.folder / f"{name}.log").read_text()

    def _ready(self) -> bool:
        self.check()
        with suppress(OSError, ApiError):
            return bool(self.call("GET", "/readyz"))
        return False


@contextmanager
def running_cluster(folder: Path) -> Iterator[Cluster]:
    with ExitStack() as stack:
        yield Cluster(folder, stack)

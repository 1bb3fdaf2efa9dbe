"""Stands in for the kubelets and the DNS of a cluster's nodes.

It follows the API as they do: init containers, probes, readiness, preStop, SIGTERM
and the grace period. What would make a kubelet restart or kill a daemon is a fault.
"""

import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness import wait_until
from kube_cluster import Cluster, Json
from kube_sandbox import Sandbox, Site, terminate

TICK = 0.1
SERVICE = "kubernetes.io/service-name"


class _Probe:
    """One of a container's probes, with the verdict that it has come to."""

    def __init__(self, sandbox: Sandbox, spec: Json | None) -> None:
        self._sandbox = sandbox
        self._spec = spec
        self._due = 0.0
        self._failures = 0
        self.passed = spec is None
        self.failed = False

    def run_if_due(self) -> None:
        if self._spec is None or time.monotonic() < self._due:
            return
        self._due = time.monotonic() + self._spec["periodSeconds"]
        command, timeout = self._spec["exec"]["command"], self._spec["timeoutSeconds"]
        ok = self._sandbox.run(*command, timeout=timeout).returncode == 0
        self._failures = 0 if ok else self._failures + 1
        self.failed = self._failures >= self._spec["failureThreshold"]
        self.passed = ok or (self.passed and not self.failed)


class Pod:
    """A pod from its scheduling to its removal."""

    sandbox: Sandbox

    def __init__(self, cluster: Cluster, pod: Json) -> None:
        self._cluster = cluster
        self._pod = pod
        self.name, self.namespace = (pod["metadata"][k] for k in ("name", "namespace"))
        self.node = pod["spec"]["nodeName"]
        self.path = f"/api/v1/namespaces/{self.namespace}/pods/{self.name}"
        self.is_daemon = pod["spec"]["restartPolicy"] == "Always"
        self.ready = False
        self.gone = False
        self.deleted = threading.Event()

    def live(self, site: Site, closing: threading.Event) -> None:
        with ExitStack() as stack:
            self.sandbox = Sandbox(self._cluster, site, self._pod, stack)
            for init in self._pod["spec"].get("initContainers", []):
                process = self.sandbox.start(init)
                while process.poll() is None:
                    if closing.wait(TICK):
                        return
                assert process.returncode == 0, self.sandbox.log
            (container,) = self._pod["spec"]["containers"]
            process = self.sandbox.start(container)
            self._watch(container, process)
            self.deleted.wait()
            if closing.is_set():
                return
            if self.is_daemon:
                self._terminate(container, process)
        self.gone = True
        self._cluster.call("DELETE", self.path + "?gracePeriodSeconds=0")

    def _watch(self, container: Json, process: subprocess.Popen[bytes]) -> None:
        startup, readiness, liveness = (
            _Probe(self.sandbox, container.get(f"{name}Probe"))
            for name in ("startup", "readiness", "liveness")
        )
        while not self.deleted.wait(TICK):
            if process.poll() is not None:
                assert not self.is_daemon, self.sandbox.log
                return self._report("Failed" if process.returncode else "Succeeded")
            for probe in [liveness, readiness] if startup.passed else [startup]:
                probe.run_if_due()
            assert not startup.failed and not liveness.failed, self.sandbox.log
            if self.ready != (startup.passed and readiness.passed):
                self._report("Running", not self.ready)

    def _terminate(self, container: Json, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + self._pod["spec"]["terminationGracePeriodSeconds"]
        if "lifecycle" in container:
            time.sleep(container["lifecycle"]["preStop"]["sleep"]["seconds"])
        assert process.poll() is None, self.sandbox.log
        terminate(process)
        self.ready = False
        assert process.wait(deadline - time.monotonic()) == 0, self.sandbox.log

    def _report(self, phase: str, ready: bool = False) -> None:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": now}
        status = {"phase": phase, "conditions": [condition]}
        status["podIP"] = self.sandbox.address
        # First, since a controller may act on the news at once.
        self.ready = ready
        self._cluster.call("PATCH", self.path + "/status", {"status": status})


class Nodes:
    """Runs every pod that the scheduler places."""

    def __init__(self, cluster: Cluster, site: Site, pool: ThreadPoolExecutor) -> None:
        self._cluster = cluster
        self._site = site
        self._pool = pool
        self._pods: dict[str, Pod] = {}
        self._closing = threading.Event()
        self._work: list[Future[None]] = [pool.submit(self._follow)]
        # The addresses that each Service's name has now.
        self.names: list[tuple[str, str]] = []

    def add(self, name: str, labels: dict[str, str], resources: Json) -> None:
        labels = labels | {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}
        room = {"cpu": "8", "memory": "64Gi", "pods": "20"} | resources
        self._cluster.create(
            {
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {"name": name, "labels": labels},
                "status": {"capacity": room, "allocatable": room},
            }
        )

    def pods(self, namespace: str) -> list[Pod]:
        """All that it has had, in the order of their arrival."""
        return [pod for pod in list(self._pods.values()) if pod.namespace == namespace]

    def wait_until(self, condition: Callable[[], Any], what: str) -> Any:
        """Waits as the harness does, but raises any pod's fault at once."""

        def checked() -> Any:
            self.check()
            time.sleep(TICK)
            return condition()

        return wait_until(checked, what)

    def check(self) -> None:
        self._cluster.check()
        for work in self._work:
            if work.done():
                work.result()

    def close(self) -> None:
        self._closing.set()
        self._work[0].exception()
        for pod in self._pods.values():
            pod.deleted.set()

    def _follow(self) -> None:
        while not self._closing.wait(2 * TICK):
            self._resolve()
            for item in self._cluster.items("/api/v1/pods"):
                if "nodeName" not in item["spec"]:
                    continue
                if (uid := item["metadata"]["uid"]) not in self._pods:
                    pod = self._pods[uid] = Pod(self._cluster, item)
                    self._work.append(
                        self._pool.submit(pod.live, self._site, self._closing)
                    )
                if "deletionTimestamp" in item["metadata"]:
                    self._pods[uid].deleted.set()

    def _resolve(self) -> None:
        names = [
            (address, f"{meta['labels'][SERVICE]}.{meta['namespace']}.svc")
            for part in self._cluster.items("/apis/discovery.k8s.io/v1/endpointslices")
            for meta in [part["metadata"]]
            for endpoint in part["endpoints"] or []
            if endpoint["conditions"]["ready"]
            for address in endpoint["addresses"]
        ]
        self._site.publish_names(names)
        self.names = names


@contextmanager
def running_nodes(cluster: Cluster, folder: Path) -> Iterator[Nodes]:
    with ExitStack() as stack:
        site = Site(folder, stack)
        nodes = Nodes(cluster, site, stack.enter_context(ThreadPoolExecutor(32)))
        stack.callback(nodes.close)
        yield nodes
        nodes.check()

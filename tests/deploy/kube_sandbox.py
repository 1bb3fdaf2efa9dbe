"""Runs a pod's containers as its spec says, in namespaces made by bubblewrap.

The image is this machine's /usr with the build's programs. No limit of memory or CPU
and no seccomp profile is applied. The pods' network has no way in or out.
"""

import base64
import math
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

from harness import BIN, PATIENCE
from kube_cluster import Cluster, Json


class Network:
    """A network namespace, which lasts until the stack is closed."""

    def __init__(self, stack: ExitStack) -> None:
        pipe = subprocess.PIPE
        command = ["unshare", "--net", "sh", "-c", "echo && exec cat"]
        holder = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe))
        assert holder.stdout and holder.stdout.readline(), "it needs root"
        self.pid = holder.pid
        self.enter = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]

    def ip(self, *commands: str) -> None:
        script = "\n".join(commands).encode()
        subprocess.run([*self.enter, "ip", "-batch", "-"], input=script, check=True)


class Site:
    """What all pods share: a switch, the names of Services, and the nodes' disks."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder = folder
        self.etc = folder / "etc"
        self.etc.mkdir()
        self.etc.chmod(0o755)
        shutil.copy("/etc/ld.so.cache", self.etc)
        self._publish("nsswitch.conf", "hosts: files\n")
        self._publish("host.conf", "multi on\n")
        self._numbers = iter(range(1, 255))
        self._switch = Network(stack)
        self._switch.ip("link add name switch type bridge", "link set switch up")

    def attach(self, network: Network) -> str:
        """Gives it an address that no pod has had."""
        n = next(self._numbers)
        self._switch.ip(
            f"link add name pod{n} type veth peer name eth0 netns {network.pid}",
            f"link set pod{n} master switch up",
        )
        address = f"192.0.2.{n}"
        network.ip(
            f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up"
        )
        return address

    def publish_names(self, names: list[tuple[str, str]]) -> None:
        self._publish("hosts", "".join(f"{ip} {name}\n" for ip, name in names))

    def _publish(self, name: str, text: str) -> None:
        (self.etc / "new").write_text(text)
        (self.etc / "new").chmod(0o644)
        (self.etc / "new").replace(self.etc / name)


def _cpus(quantity: str) -> int:
    return math.ceil(float(quantity.replace("m", "e-3")))


def _environment(container: Json) -> dict[str, str]:
    result = {"PATH": "/usr/local/bin:/usr/bin"}
    for variable in container.get("env", []):
        if "value" in variable:
            result[variable["name"]] = variable["value"]
            continue
        part, name = variable["valueFrom"]["resourceFieldRef"]["resource"].split(".")
        result[variable["name"]] = str(_cpus(container["resources"][part][name]))
    return result


def terminate(container: subprocess.Popen[bytes]) -> None:
    """Sends SIGTERM to a container's own first process, below unshare and bwrap."""
    pid = container.pid
    for _ in range(2):
        pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
    os.kill(pid, signal.SIGTERM)


class Sandbox:
    """One pod's network and volumes."""

    def __init__(
        self, cluster: Cluster, site: Site, pod: Json, stack: ExitStack
    ) -> None:
        self.pod = pod
        self.spec = pod["spec"]
        self.folder = site.folder / str(pod["metadata"]["uid"])
        self.folder.mkdir()
        self._cluster = cluster
        self._site = site
        self._stack = stack
        self._network = Network(stack)
        self.address = site.attach(self._network)
        self._volumes = {v["name"]: self._make(v) for v in self.spec.get("volumes", [])}

    def start(self, container: Json) -> subprocess.Popen[bytes]:
        """The result has the container's exit status, and killing it ends all."""
        command = container["command"] + container.get("args", [])
        with open(self.folder / "log", "a") as log:
            process = subprocess.Popen(
                self._wrap(container, command),
                env=_environment(container),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def popen(self, *command: str) -> subprocess.Popen[bytes]:
        """Starts a command with the main container's user, variables and mounts."""
        container = self.spec["containers"][0]
        return subprocess.Popen(
            self._wrap(container, list(command)),
            env=_environment(container),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run(
        self, *command: str, timeout: float = PATIENCE
    ) -> subprocess.CompletedProcess[str]:
        with self.popen(*command) as process:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=timeout)
            process.kill()
            out, error = process.communicate()
        return subprocess.CompletedProcess(
            command, process.returncode, out.decode(), error.decode()
        )

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text()

    def refresh_secrets(self) -> None:
        for volume in self.spec["volumes"]:
            if "projected" in volume:
                self._project(self._volumes[volume["name"]], volume["projected"])

    def _make(self, volume: Json) -> Path:
        if host := volume.get("hostPath"):
            path = Path(f"{self._site.folder}/{self.spec['nodeName']}{host['path']}")
            if host["type"] == "DirectoryOrCreate" and not path.exists():
                path.mkdir(parents=True)
                path.chmod(0o755)
            return path
        path = self.folder / str(volume["name"])
        path.mkdir()
        os.chown(path, 0, self.spec["securityContext"].get("fsGroup", 0))
        path.chmod(0o2777)
        if "emptyDir" not in volume:
            self._project(path, volume["projected"])
        return path

    def _project(self, path: Path, projected: Json) -> None:
        """Lays the files out as a kubelet does, behind a link that it swaps."""
        version = path / f"..{len(list(path.iterdir()))}"
        version.mkdir()
        version.chmod(0o2755)
        secrets = f"/api/v1/namespaces/{self.pod['metadata']['namespace']}/secrets"
        for source in (each["secret"] for each in projected["sources"]):
            data = self._cluster.call("GET", f"{secrets}/{source['name']}")["data"]
            same = [{"key": key, "path": key} for key in data]
            for item in source.get("items", same):
                file = version / item["path"]
                file.write_bytes(base64.b64decode(data[item["key"]]))
                file.chmod(projected["defaultMode"])
                with suppress(FileExistsError):
                    (path / file.name).symlink_to(f"..data/{file.name}")
        (path / "..new").symlink_to(version.name)
        (path / "..new").replace(path / "..data")

    def _wrap(self, container: Json, command: list[str]) -> list[str]:
        security = self.spec["securityContext"] | container["securityContext"]
        root = ["--ro-bind", "/usr", "/usr", "--ro-bind", str(BIN), "/usr/local/bin"]
        root += ["--proc", "/proc", "--dev", "/dev", "--ro-bind", "/sys", "/sys"]
        for name in ("bin", "lib", "lib64"):
            root += ["--symlink", f"usr/{name}", f"/{name}"]
        # The whole folder, since its hosts file is replaced.
        root += ["--ro-bind", str(self._site.etc), "/etc"]
        for mount in container.get("volumeMounts", []):
            assert "subPath" not in mount
            if (target := Path(mount["mountPath"])).is_relative_to("/etc"):
                (self._site.etc / target.relative_to("/etc")).mkdir(exist_ok=True)
            else:
                root += ["--dir", str(target)]
            kind = "--ro-bind" if mount.get("readOnly") else "--bind"
            root += [kind, str(self._volumes[mount["name"]]), str(target)]
        if security["readOnlyRootFilesystem"]:
            root += ["--remount-ro", "/"]
        groups = [security["runAsGroup"], *security.get("supplementalGroups", [])]
        groups += [security["fsGroup"]] if "fsGroup" in security else []
        assert security["capabilities"]["drop"] == ["ALL"]
        added = [f"+{name.lower()}" for name in security["capabilities"].get("add", [])]
        return [
            *self._network.enter,
            # bwrap gives up the right to kill another user's process. This ends the
            # whole container with its caller instead.
            *["setpriv", "--pdeathsig=KILL"],
            *["unshare", "--pid", "--mount-proc", "--kill-child"],
            *["bwrap", "--unshare-pid", "--as-pid-1", "--unshare-ipc"],
            *["--chdir", "/", *root],
            *["setpriv", "--inh-caps=-all"],
            f"--reuid={security['runAsUser']}",
            f"--regid={security['runAsGroup']}",
            f"--groups={','.join(map(str, groups))}",
            f"--bounding-set={','.join(['-all', *added])}",
            *command,
        ]

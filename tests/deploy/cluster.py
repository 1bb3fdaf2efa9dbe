"""Two nodes on this machine, and the checks that any scheduler on them must pass."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from harness import BIN, Daemon, flags, wait_until
from launching import SPEC, Family, but_devices, cpu_ticks, script

NODES = ["n1", "n2"]
LONG = SPEC | {"count": 120_000_000}


class Cluster(contextlib.ExitStack):
    """Nodes that share `folder`, and a network that is loopback and nothing else.

    Each has its own host name and its own `local`, as does a login node. The
    gammad-run on `path` uses that, and binds loopback.
    """

    def __init__(self):
        super().__init__()
        self.folder = Path(
            self.enter_context(
                tempfile.TemporaryDirectory(dir="/tmp", prefix="gammad-test-")
            )
        )
        self.local = self.folder / "local"
        self.bin = self.folder / "bin"
        self.local.mkdir()
        self.bin.mkdir()
        self.path = f"{self.bin}:{BIN}:{os.environ['PATH']}:/usr/sbin"
        script(
            self.bin / "gammad-run",
            f'exec "{BIN}/gammad-run" --bind=lo --tmpdir={self.local} "$@"',
        )
        hosts = self.folder / "hosts"
        hosts.write_text(f"127.0.0.1 localhost login {' '.join(NODES)}\n")
        self._services = []
        self.callback(lambda: [service.wait() for service in self._services])
        self._family = self.enter_context(Family(PATH=self.path))
        self._holders = {}
        try:
            # With 127.0.0.1 alone, getaddrinfo tells Slurm that there is no IPv4.
            loopback = "ip link set lo up; ip address add 127.0.0.2/8 dev lo"
            self._hold("login", ["unshare", "--net"], loopback)
            for node in NODES:
                self._hold(node, ["nsenter", f"-t{self._holders['login']}", "--net"])
        except BaseException:
            self.close()
            raise

    def _hold(self, node, network, first="true"):
        steps = (
            f"{first}; hostname {node}; mount -t tmpfs none {self.local}; "
            f"mount --bind {self.folder}/hosts /etc/hosts; echo; exec sleep infinity"
        )
        command = [*network, "unshare", "--mount", "--uts", "sh", "-ec", steps]
        holder = subprocess.Popen(command, env=self._family.env, stdout=subprocess.PIPE)
        self._services.append(holder)
        with holder.stdout:
            assert holder.stdout.readline(), "namespaces need root"
        self._holders[node] = holder.pid

    def on(self, node):
        """The words that run a command there."""
        return ["nsenter", f"-t{self._holders[node]}", "-n", "-m", "-u", "--wd=."]

    def serve(self, node, *command):
        with open(self.folder / "services.log", "a") as log:
            self._services.append(
                subprocess.Popen(
                    [*self.on(node), *command],
                    env=self._family.env,
                    stdout=log,
                    stderr=log,
                )
            )

    def leftovers(self):
        roots = (
            Path(f"/proc/{pid}/root{self.local}") for pid in self._holders.values()
        )
        return [path for root in roots for path in root.iterdir()]

    def daemon_on(self, node, family):
        own = os.readlink(f"/proc/{self._holders[node]}/ns/uts")
        (pid,) = (
            p for p in family.daemons() if os.readlink(f"/proc/{p}/ns/uts") == own
        )
        return pid


def wait_for_files(folder, pattern, count):
    wait_until(lambda: len(list(folder.glob(pattern))) == count, pattern)
    return sorted(folder.glob(pattern))


def summing_rank(folder):
    """Sums over all nodes, and after `again` over all and on its own node."""
    both = '--server "$GAMMAD_NODES"'
    return script(
        folder / "rank",
        f"""set -e
        name=$(hostname)-$$
        await() {{ until [ -e $1 ]; do sleep 0.05; done; }}
        echo "$GAMMAD_NODES" >$name.ready
        await go
        gammactl moments --json {both} {" ".join(flags(**LONG))} >$name.long
        await again
        gammactl moments --json {both} {" ".join(flags(**SPEC))} >$name.both
        gammactl moments --json {" ".join(flags(**SPEC))} >$name.own""",
    )


def kill_a_daemon_midway(cluster, family, folder, log):
    """Drives four of summing_rank."""
    ready = wait_for_files(folder, "*.ready", 4)
    assert [path.name.split("-")[0] for path in ready] == ["n1", "n1", "n2", "n2"]
    survivor, victim = (cluster.daemon_on(node, family) for node in NODES)
    idle = cpu_ticks(victim)
    (folder / "go").touch()
    wait_until(lambda: cpu_ticks(victim) > idle + 5, "its first work")
    os.kill(victim, signal.SIGKILL)
    assert not all(path.stat().st_size for path in folder.glob("*.long"))
    wait_until(lambda: "n2: gammad is serving again" in log(), "the restart")
    assert cluster.daemon_on("n2", family) != victim
    assert cluster.daemon_on("n1", family) == survivor
    (folder / "again").touch()


@functools.cache
def one_daemons_sums():
    with Daemon("--devices=cpu") as one:
        return one.figures(**LONG), one.figures(**SPEC)


def check_sums(folder):
    long, short = one_daemons_sums()
    for ready in wait_for_files(folder, "*.ready", 4):
        results = {
            kind: json.loads(ready.with_suffix(f".{kind}").read_text())
            for kind in ("long", "both", "own")
        }
        assert list(map(but_devices, results.values())) == [long, short, short]
        nodes = ready.read_text().strip().split(",")
        assert results["both"]["devices"] == sorted(f"{n}/cpu:0" for n in nodes)
        assert len(nodes) == 2 and results["own"]["devices"] == ["cpu:0"]


def checkpointing_rank(folder):
    """Waits for SIGTERM or SIGUSR1, and then needs its daemon to save."""
    return script(
        folder / "rank",
        f"""name=$(hostname)-$$
        save() {{
          touch $name.signalled
          until [ -e save ]; do sleep 0.05; done
          gammactl moments {" ".join(flags(**SPEC))} && touch $name.saved
          exit 0
        }}
        trap save TERM USR1
        touch $name.ready
        while true; do sleep 0.05; done""",
    )


def checkpoint(family, folder, send_signal):
    """Drives four of checkpointing_rank."""
    wait_for_files(folder, "*.ready", 4)
    daemons = family.daemons()
    send_signal()
    wait_for_files(folder, "*.signalled", 4)
    assert family.daemons() == daemons and len(daemons) == 2
    (folder / "save").touch()
    wait_for_files(folder, "*.saved", 4)

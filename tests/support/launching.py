"""What the tests of gammad-run share."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import uuid
from pathlib import Path

from harness import BIN, PATIENCE, environment, flags, wait_until

SMALL = {
    "GAMMAD_DEVICES": "cpu",
    "GAMMAD_THREADS": 1,
    # gRPC 1.51 otherwise waits 5 seconds before each step of a reconnection.
    "GRPC_CLIENT_CHANNEL_BACKUP_POLL_INTERVAL_MS": 50,
}
SPEC = {"shape": 0.7, "seed": 5, "count": 6_000_000}


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def beside(folder, daemon):
    """A copy of the launcher, whose gammad is this shell script."""
    script(folder / "gammad", daemon)
    return shutil.copy(BIN / "gammad-run", folder)


def idle_daemon(real):
    """A script that lends its socket a real daemon, until its input ends."""
    link = f'ln -s {real.folder}/socket "${{1#--listen=unix:}}" 2>/dev/null'
    return f"{link}; read -r _"


def variables(pid):
    """A process's environment. It is empty once the process has ended."""
    try:
        text = Path(f"/proc/{pid}/environ").read_text(errors="replace")
    except OSError:
        return {}
    return dict(entry.partition("=")[::2] for entry in text.split("\0") if entry)


def words(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
    except OSError:
        return []


def cpu_ticks(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().split(") ")[1]
    return sum(map(int, fields.split()[11:13]))


def but_devices(result):
    return result | {"devices": None}


class Family(contextlib.AbstractContextManager):
    """The processes that descend from `env`. None outlives the block."""

    def __init__(self, **extra):
        self._tag = uuid.uuid4().hex
        # The tests themselves may be running in an allocation.
        self.env = {
            name: value
            for name, value in environment().items()
            if not name.startswith(("SLURM_", "PBS_", "PMI_", "PALS_"))
            and not name.lower().endswith("_proxy")
        } | {
            name: str(value)
            for name, value in (SMALL | extra | {"TEST_FAMILY": self._tag}).items()
        }

    def members(self):
        pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
        return [pid for pid in pids if variables(pid).get("TEST_FAMILY") == self._tag]

    def having(self, word):
        return [pid for pid in self.members() if word in words(pid)[1:]]

    def daemons(self):
        return self.having("--until-eof")

    def wait_until_gone(self):
        wait_until(lambda: not self.members(), "the job's processes to end")

    def __exit__(self, *_):
        while left := self.members():
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)


class Launch(Family):
    """A gammad-run, in a process group of its own. Its log goes to a file."""

    def __init__(self, folder, *arguments, through=(), program=None, **extra):
        super().__init__(**extra)
        self._log = folder / f"log-{self._tag}"
        with open(self._log, "w") as log:
            self.process = subprocess.Popen(
                [*through, program or BIN / "gammad-run", *map(str, arguments)],
                env=self.env,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )

    @property
    def log(self):
        return self._log.read_text(errors="replace")

    def wait_for_log(self, text, times=1):
        wait_until(lambda: self.log.count(text) >= times, repr(text))

    def line(self):
        line = self.process.stdout.readline()
        assert line, self.log
        return line.strip()

    def finish(self, text=None):
        """Ends the job's input, and gives the exit status and remaining output."""
        output, _ = self.process.communicate(text, timeout=PATIENCE)
        return self.process.returncode, output

    def __exit__(self, error, *_):
        super().__exit__()
        with self.process:
            if error:
                print(self.log)


class Held(Launch):
    """Its job waits for the end of its input, and the test acts as its ranks."""

    def __init__(self, folder, *options, **extra):
        job = ["sh", "-c", "echo $$; read -r _; true"]
        super().__init__(folder, *options, "--", *job, **extra)
        try:
            self.job = variables(self.line())
        except BaseException as error:
            self.__exit__(error)
            raise
        self.folder = Path(self.job["GAMMAD_CA"]).parent

    def ctl(self, command, env=None, **options):
        return subprocess.run(
            [BIN / "gammactl", command, *flags(json=True, **options)],
            env=self.job | (env or {}),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def json(self, command, **options):
        result = self.ctl(command, **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

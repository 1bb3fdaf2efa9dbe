"""Clients that run as other users of the node. Only root can start them."""

import json
import os
import shutil
import subprocess
from typing import Any

import pytest
from harness import BIN, PATIENCE, Client, Daemon, environment

GROUP = 4242
SHARED = f"--socket-group={GROUP}"
needs_root = pytest.mark.skipif(
    os.geteuid() != 0, reason="only root can act as other users"
)


class User:
    """A member of GROUP, on a daemon that was started with SHARED."""

    def __init__(self, daemon: Daemon, uid: int) -> None:
        self.daemon, self.uid = daemon, uid
        # The build may lie where others cannot go.
        self.program = daemon.folder / "gammactl"
        if not self.program.exists():
            daemon.folder.chmod(0o711)
            shutil.copy(BIN / "gammactl", self.program)
            self.program.chmod(0o755)

    def launch(self, command: list[Any], **options: Any) -> Client:
        identity = {"user": self.uid, "group": self.uid, "extra_groups": [GROUP]}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"env": environment(), "cwd": "/"} | pipes | options
        return Client(command, **identity, **options)

    def start(self, command: str, *words: str, **options: Any) -> Client:
        arguments = self.daemon.command(command, **options)[1:]
        return self.launch([self.program, *arguments, *words], text=True)

    def stream(self, **spec: Any) -> Client:
        """As Daemon.stream. Only a pipe's owner may open it by its name."""
        reader, writer = os.pipe()
        os.fchown(writer, self.uid, -1)
        command = self.daemon.command("sample", output=self.daemon.raw_stdout(), **spec)
        client = self.launch([self.program, *command[1:]], stdout=writer)
        os.close(writer)
        client.stdout = open(reader, "rb")  # noqa: SIM115
        return client

    def ctl(self, command: str, *words: str, **options: Any) -> tuple[int, str]:
        """The exit status, and the output or the error."""
        with self.start(command, *words, **options) as client:
            output, error = client.communicate(timeout=PATIENCE)
            return client.returncode, error if client.returncode else output

    def json(self, command: str, **options: Any) -> Any:
        status, text = self.ctl(command, json=True, **options)
        assert status == 0, text
        return json.loads(text)

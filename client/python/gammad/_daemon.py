"""The programs that the package carries."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import weakref
from pathlib import Path

from . import _core
from ._client import Client

_BIN = Path(__file__).parent / "bin"


def _stop(owner: int, daemon: "subprocess.Popen[bytes]", folder: Path) -> None:
    # A forked child leaves its parent's daemon alone.
    if os.getpid() == owner:
        daemon.terminate()
        daemon.communicate()
        shutil.rmtree(folder, ignore_errors=True)


def local(devices: str = "auto", *, threads: int | None = None) -> Client:
    """A client of a private daemon, which ends with it or with this process."""
    # Not TMPDIR, which can be too long for a socket.
    folder = Path(tempfile.mkdtemp(prefix="gammad-", dir="/tmp"))
    address = f"unix:{folder}/socket"
    command = [
        str(_BIN / "gammad"),
        f"--listen={address}",
        f"--devices={devices}",
        "--until-eof",
        "--grace=0.001",
    ]
    with open(folder / "log", "w") as log:
        daemon = subprocess.Popen(
            command + ([] if threads is None else [f"--threads={threads}"]),
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            # The variables describe a shared daemon, and Ctrl-C is for the script.
            env={k: v for k, v in os.environ.items() if not k.startswith("GAMMAD_")},
            start_new_session=True,
        )

    def opener() -> _core.Client:
        # The socket appears after the self-tests, and connecting waits for an answer.
        while not (folder / "socket").exists():
            if (status := daemon.poll()) is not None:
                error = ValueError if status == 2 else _core.ServiceError
                words = (folder / "log").read_text(errors="replace")
                raise error(f"the daemon did not start: {words}")
            time.sleep(0.01)
        return _core.connect(address, 5, "", "", "", "", False, False, 1)

    stop = weakref.finalize(opener, _stop, os.getpid(), daemon, folder)
    try:
        return Client(opener, None, stop).open()
    except BaseException:
        stop()
        raise


def gammad() -> None:
    os.execv(_BIN / "gammad", sys.argv)


def gammactl() -> None:
    os.execv(_BIN / "gammactl", sys.argv)


def gammad_run() -> None:
    os.execv(_BIN / "gammad-run", sys.argv)

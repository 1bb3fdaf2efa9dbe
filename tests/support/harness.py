"""Real daemons and clients, as processes on private sockets."""

import contextlib
import io
import json
import os
import re
import signal
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import grpc
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GAMMAD_BUILD", ROOT / "build"))
# The programs may come from another build than the drivers: one with sanitizers.
SANITIZED = "GAMMAD_SANITIZED_BIN" in os.environ
BIN = Path(os.environ.get("GAMMAD_SANITIZED_BIN", BUILD / "bin"))
METRICS = "--metrics=127.0.0.1:0"
NUMPY_TYPES = {"f64": "<f8", "f32": "<f4", "f16": "<f2", "bf16": "<u2"}

# Long enough for anything on a busy machine. No test depends on its value.
PATIENCE = int(os.environ.get("GAMMAD_TEST_PATIENCE", 600))


def environment(**extra):
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(
            ("GAMMAD_", "ZE_", "CUDA_VISIBLE", "HIP_VISIBLE", "ROCR_VISIBLE")
        )
    }
    return inherited | {name: str(value) for name, value in extra.items()}


def built(path, what):
    if not (BUILD / path).exists():
        pytest.skip(f"this build has no {what}")
    return BUILD / path


def level_zero(**extra):
    """The variables that put the test driver under the real loader."""
    return {
        "ZE_ENABLE_ALT_DRIVERS": built(
            "test_drivers/libze_test_driver.so", "Level Zero backend"
        ),
        "ZE_ENABLE_VALIDATION_LAYER": 1,
        "ZE_ENABLE_PARAMETER_VALIDATION": 1,
        "POCL_CACHE_DIR": BUILD / "pocl-cache",
        # Intel's OpenCL driver cannot be loaded beside a sanitizer.
        "OCL_ICD_VENDORS": "pocl.icd",
    } | extra


def cuda(**extra):
    library = built("test_drivers/cuda/libcuda.so.1", "CUDA backend: it needs nvcc")
    return {"LD_LIBRARY_PATH": library.parent} | extra


def hip(**extra):
    what = "HIP stand-in: it needs clang 19 and CUDA's headers"
    library = built("test_drivers/hip/libamdhip64.so", what)
    return {"LD_LIBRARY_PATH": library.parent} | extra


class Faults:
    """The test drivers' faults, which can change while a daemon runs."""

    def __init__(self, folder):
        self.path = folder / "faults"
        self.env = {"GAMMAD_TEST_FAULTS_FILE": self.path}
        self.set("")

    def set(self, text):
        self.path.with_suffix(".new").write_text(text)
        self.path.with_suffix(".new").replace(self.path)


def events(path, name):
    """The test drivers' events of that name: a device, an amount, and any detail."""
    lines = (line.split() for line in path.read_text().splitlines())
    return [
        (device, int(amount), *detail)
        for device, event, amount, *detail in lines
        if event == name
    ]


def flags(**options):
    """Turns shape=2, log=True into --shape=2 --log."""
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in options.items()
        if value is not False and value is not None
    ]


def run(program, *arguments, env=None, **options):
    return subprocess.run(
        [BIN / program, *map(str, arguments)],
        env=environment(**(env or {})),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        **options,
    )


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def refusal(code, function, *arguments):
    """The message of the gRPC error, with this code, that the function raises."""
    with pytest.raises(grpc.RpcError) as error:
        function(*arguments)
    assert error.value.code() == code, error.value
    return error.value.details()


def widen(values):
    """Samples of any dtype as f64."""
    if values.dtype == np.uint16:
        values = (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float64)


class Client(subprocess.Popen):
    """A process that does not outlive its block."""

    def __exit__(self, *error):
        self.kill()
        super().__exit__(*error)


class Daemon(contextlib.AbstractContextManager):
    """A gammad that must exit with status 0 when the block ends."""

    def __init__(self, *arguments, env=None, listen=None, through=(), program=None):
        # Not pytest's folder, whose path can be too long for a socket.
        self._folder = tempfile.TemporaryDirectory(dir="/tmp", prefix="gammad-test-")
        self.folder = Path(self._folder.name)
        self.address = listen or f"unix:{self.folder}/socket"
        self._program = [*through, program or BIN / "gammad"]
        self._arguments = [str(argument) for argument in arguments]
        self._env = environment(**(env or {}))
        self.start()

    def start(self):
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [*self._program, "--listen", self.address, *self._arguments],
                env=self._env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )

        def listening():
            assert self.process.poll() is None, self.log
            return re.search(r"is listening on ([^,;]+)", self.log)

        try:
            self.address = wait_until(listening, "the daemon")[1]
        except BaseException:
            self.kill()
            raise

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.kill()

    def __exit__(self, error, *_):
        with self._folder:
            if error:
                self.kill()
                print(self.log)
            elif self.process.returncode is None:
                assert self.stop() == 0, self.log

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def status(self, field):
        """A number from /proc/PID/status."""
        text = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"^{field}:\s*(\d+)", text, re.M)[1])

    def assert_memory_below(self, field, mebibytes):
        # A sanitizer's own memory would count.
        assert SANITIZED or self.status(field) < mebibytes * 1024

    def scrape(self):
        url = re.search(r"http://\S+/metrics", self.log)[0]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url) as reply:
            return reply.read().decode()

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.scrape())
            for sample in family.samples
            if sample.name == f"gammad_{name}"
            and labels.items() <= sample.labels.items()
        )

    def cpu_ticks(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split(") ")[1]
        return sum(map(int, fields.split()[11:13]))

    def wait_until_idle(self):
        def idle():
            before = self.cpu_ticks()
            time.sleep(0.3)
            return self.cpu_ticks() == before

        wait_until(idle, "the daemon to go idle")

    def command(self, command, **options):
        return [BIN / "gammactl", command, *flags(server=self.address, **options)]

    def ctl(self, command, **options):
        return run("gammactl", *self.command(command, **options)[1:])

    def raw_stdout(self):
        """A name for standard output that asks gammactl for raw samples."""
        link = self.folder / "stdout.bin"
        if not link.is_symlink():
            link.symlink_to("/dev/stdout")
        return link

    def stream(self, **spec):
        """A gammactl that writes raw samples to a pipe, so it pauses until read."""
        return Client(
            self.command("sample", output=self.raw_stdout(), **spec),
            env=environment(),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def json(self, command, **options):
        result = self.ctl(command, json=True, **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def devices(self):
        return {device["id"]: device for device in self.json("devices")["devices"]}

    def use_every_module(self):
        """Each queue tests a module at its first use. Idle queues take turns."""
        np.save(self.folder / "shapes.npy", [1.0])
        queues = range(2 * len(self.healthy()))
        for _ in queues:
            self.json("histogram", shape=1, count=1)
        for _ in queues:
            self.sample(shape_file=self.folder / "shapes.npy", transport="grpc")

    def healthy(self):
        return [key for key, d in self.devices().items() if d["state"] == "healthy"]

    def moments(self, **spec):
        return self.json("moments", **spec)

    def figures(self, **spec):
        """The moments, without the list of who computed them."""
        return self.moments(**spec) | {"devices": None}

    def sample(self, **spec):
        path = self.folder / "samples.npy"
        result = self.ctl("sample", output=path, **spec)
        assert result.returncode == 0, result.stderr
        return np.load(io.BytesIO(path.read_bytes()))

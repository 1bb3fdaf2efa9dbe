"""What the library keeps between calls, and what it sends, through Python."""

import sys
from subprocess import PIPE

import pytest
from harness import BUILD, METRICS, Client, Daemon, environment, level_zero, wait_until

# Evaluates each line of its input, and prints the result or the error.
CALLER = """
import gammad, numpy as np, os, re, sys
client = gammad.connect(sys.argv[1])
# With no GPU behind its socket, this one fills in its own process.
here = gammad.connect(sys.argv[2])

def same(name, *parameters, size=None, **options):
    options |= {"size": size, "seed": 5, "offset": 77}
    served = getattr(client, name)(*parameters, devices=["auto"], **options)
    expected = getattr(here, name)(*parameters, **options)
    return served.size > 0 and served.tobytes() == expected.tobytes()

def rings():
    return re.findall(r"(\\d+) +/memfd:gammad-ring", open("/proc/self/maps").read())

for line in sys.stdin:
    try:
        print(eval(line), flush=True)
    except Exception as error:
        print(repr(error), flush=True)
"""


class Caller(Client):
    def __init__(self, on_cpu, *daemons):
        addresses = ",".join(daemon.address for daemon in daemons)
        super().__init__(
            [sys.executable, "-c", CALLER, addresses, on_cpu.address],
            env=environment(PYTHONPATH=BUILD / "python"),
            stdin=PIPE,
            stdout=PIPE,
            text=True,
        )

    def __call__(self, line):
        print(line, file=self.stdin, flush=True)
        return self.stdout.readline().strip()


def test_calls_share_a_ring_and_an_idle_client_gives_it_back():
    with Daemon("--devices=cpu", METRICS) as daemon, Caller(daemon, daemon) as call:
        thrice = "[same('gamma', k, size=10**6) and rings() for k in (1, 2, 3)]"

        def shared():
            _, second, third = eval(call(thrice))
            return len(second) == 1 and second == third

        # A pause of a second between two calls would part them.
        wait_until(shared, "two calls on one ring")
        assert call("[same('gamma', np.full(n, 2.0)) for n in (10**6, 9**6) * 2]") == (
            str([True] * 4)
        )
        wait_until(lambda: daemon.metric("memory_bytes") == 0, "the ring's return")
        assert call("rings()") == "[]"

        assert call("same('gamma', 1, size=10**6)") == "True"
        daemon.kill()
        daemon.start()
        assert call("same('gamma', 2, size=10**6)") == "True"
        # The child lives until the input ends.
        fork = "os.fork() or (sys.stdin.read(), os._exit(0))"
        assert call(f"same('gamma', 3, size=10**6) and bool({fork})") == "True"
        wait_until(lambda: daemon.metric("memory_bytes") == 0, "the ring's return")


COLUMN, ROW = "np.linspace(0.3, 9, 700)[:, None]", "np.linspace(1, 2, 900)"
BROADCASTS = [
    f"same('gamma', {COLUMN}, size=(700, 900))",
    f"same('gamma', {COLUMN}, rate={ROW}[::-1].astype('f4'), size=(2, 700, 900))",
    f"same('gamma', {ROW}[:9], size=(100, 9), dtype='f32')",
]
OTHERS = [
    f"same('beta', {COLUMN}, {ROW})",
    f"same('dirichlet', ({COLUMN} + [1, 2, 3])[:, None], size=(700, 300))",
]
BESIDE_ELEMENTS = f"same('gamma', {COLUMN}, scale={COLUMN} + {ROW})"
TOO_MANY_VALUES = "same('gamma', np.linspace(1, 2, 400_000), size=(2, 400_000))"


@pytest.mark.parametrize("way", ["ring", "spread", "gpu"])
def test_a_broadcast_is_sent_once_and_changes_no_bit(daemon, way):
    env = level_zero(ZE_AFFINITY_MASK="0") if way == "gpu" else {}
    with (
        Daemon(f"--devices={'ze' if env else 'cpu'}", METRICS, env=env) as served,
        Caller(daemon, served, *[daemon][: way == "spread"]) as call,
    ):
        for line in BROADCASTS + ([] if env else OTHERS):
            # A ring has a second mapping for any elements that it carries.
            assert call(f"{line} and len(rings()) <= 1") == "True", line
        assert served.metric("requests_total", method="SampleEach") == 0
        assert served.metric("requests_total", method="OpenRing") or way == "spread"
        assert call(BESIDE_ELEMENTS) == call(TOO_MANY_VALUES) == "True"
        assert served.metric("requests_total", status="INVALID_ARGUMENT") == 0
        bad = "np.where(np.arange(700) == 650, -1.0, 1.0)[:, None]"
        error = call(f"same('gamma', {bad}, size=(700, 900))")
        assert "ValueError" in error and "element 585000: shape is -1" in error

"""GPUs that are found faulty after they have served, on the test drivers."""

import datetime
import re
import signal
import sys
import time
from contextlib import ExitStack
from subprocess import PIPE

import grpc
import numpy as np
import pytest
from harness import (
    BUILD,
    Client,
    Daemon,
    Faults,
    cuda,
    environment,
    wait_until,
)

SPEC = {"shape": 1.4164, "seed": 12, "count": 1_500_000}

# Evaluates each line of its input with one client, and prints how that went.
CALLER = """
import gammad, numpy as np, sys
client = gammad.connect(sys.argv[1])
for line in sys.stdin:
    try:
        eval(line)
        print("fine", flush=True)
    except gammad.DataLossError as error:
        print(error, flush=True)
"""
CALLS = {
    "small": "client.gamma(2, size=3)",
    "stream": "client.gamma(2, size=100_000, seed=1, devices=['cuda:0'])",
    "ring": "client.gamma(2, size=1_000_000, seed=1, devices=['cuda:0'])",
    "each": "client.gamma(np.linspace(1, 2, 50_000), seed=1, devices=['cuda:0'])",
    "moments": "client.moments(2, size=200_000, seed=1, devices=['cuda:0'])",
    "here": "client.moments(2, size=3, device='cpu')",
    "other": "client.moments(2, size=4096, devices=['cuda:1'])",
}


class Caller(Client):
    def __init__(self, *daemons):
        super().__init__(
            [sys.executable, "-c", CALLER, ",".join(d.address for d in daemons)],
            env=environment(PYTHONPATH=BUILD / "python"),
            stdin=PIPE,
            stdout=PIPE,
            text=True,
        )

    def __call__(self, name):
        print(CALLS.get(name, name), file=self.stdin, flush=True)
        return self.stdout.readline().strip()


def on_gpus(faults, visible="0", **options):
    env = cuda(CUDA_VISIBLE_DEVICES=visible) | faults.env
    return Daemon("--probe-interval=0.1", env=env, **options)


def expose(daemon, faults, command="sample", fault="corrupt-all"):
    """Another client's call finds a fault of cuda:0, which then ends."""
    since = len(daemon.log)
    time.sleep(0.1)  # So that the next launch has a check.
    faults.set(f"cuda:0={fault}")
    output = {"output": daemon.folder / "x.npy"} if command == "sample" else {}
    daemon.ctl(command, devices="cuda:0", shape=2, count=100, **output)
    wait_until(lambda: "cuda:0 is quarantined" in daemon.log[since:], "a quarantine")
    faults.set("")
    wait_until(lambda: "cuda:0" in daemon.healthy(), "its return")


def suspect_from(message):
    text = re.search(r"cuda:0 served this .* suspect from (\S+)Z to 20", message)[1]
    return datetime.datetime.fromisoformat(text + "+00:00").timestamp()


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return Faults(tmp_path_factory.mktemp("faults"))


@pytest.fixture(scope="module")
def node(faults):
    with on_gpus(faults, "0,1") as started:
        yield started


@pytest.mark.parametrize(
    "served, then",
    [("stream", "small"), ("ring", "other"), ("moments", "ring"), ("stream", "here")],
)
def test_the_next_call_tells_once_and_says_from_when(node, faults, served, then):
    with Caller(node) as client, Caller(node) as bystander:
        assert bystander("other") == "fine"
        before = time.time()
        assert client(served) == "fine"
        after = time.time()
        expose(node, faults, "moments" if served == "moments" else "sample")
        assert before - 0.1 <= suspect_from(client(then)) <= after
        assert [client(then), client(served), client("small")] == ["fine"] * 3
        assert [bystander("small"), bystander("other")] == ["fine"] * 2


@pytest.mark.parametrize("fault, told", [("corrupt-all", False), ("corrupt", True)])
def test_a_good_check_clears_earlier_calls_only_if_it_would_have_seen_the_fault(
    node, faults, fault, told
):
    def is_told():
        with Caller(node) as early:
            assert early("stream") == "fine"
            time.sleep(0.1)
            node.sample(devices="cuda:0", shape=2, count=100_000)
            expose(node, faults, fault=fault)
            return early("small") != "fine"

    # Once in 49 times the good check is of the one block that `corrupt` hits.
    assert any(is_told() for _ in range(5 if told else 1)) == told


def test_one_of_several_daemons_tells(node, daemon, faults):
    with Caller(daemon, node) as client:
        assert client("moments") == "fine"
        expose(node, faults, "moments")
        assert client("small").startswith(f"{node.address}/cuda:0 served this client")
        assert client("moments") == "fine"


@pytest.mark.parametrize("method", ["Sample", "Moments", "Histogram", "Tally"])
def test_a_device_that_goes_wrong_as_it_falls_idle_is_found(
    node, faults, connect, pb, method
):
    stock = connect(node)
    spec = {"shape": 2, "count": 100, "devices": ["cuda:0"]}
    extra = {
        "Histogram": {"edges": [1, 2]},
        "Tally": {"firsts": [2**63], "lasts": [2**63 + 4095], "shifts": [0]},
    }.get(method, {})
    request = getattr(pb, f"{method}Request")(spec=spec, **extra)

    def call():
        reply = getattr(stock, method)(request)
        return next(reply) if method == "Sample" else reply

    def slipped_through():
        for _ in range(4):
            call()
        since = len(node.log)
        faults.set("cuda:0=corrupt-all")
        try:
            reply = call()
        except grpc.RpcError:  # This launch had a check after all.
            reply = None
        wait_until(lambda: "is quarantined" in node.log[since:], "the idle check")
        faults.set("")
        wait_until(lambda: "cuda:0" in node.healthy(), "its return")
        return reply

    reply = wait_until(slipped_through, "an unchecked launch")
    fault = next(stock.WatchFaults(pb.WatchFaultsRequest())).faults[-1]
    assert fault.device == "cuda:0"
    assert fault.suspect_from_micros < reply.time_micros < fault.found_micros


def test_a_fault_outlasts_a_restart(tmp_path, connect, pb):
    faults = Faults(tmp_path)
    with on_gpus(faults) as mortal, Caller(mortal) as client:
        assert client("stream") == "fine"
        client.send_signal(signal.SIGSTOP)
        expose(mortal, faults)
        found = connect(mortal).ListDevices(pb.ListDevicesRequest()).faults
        mortal.kill()
        mortal.start()
        assert len(found) == 1
        assert connect(mortal).ListDevices(pb.ListDevicesRequest()).faults == found
        client.send_signal(signal.SIGCONT)
        assert suspect_from(client("stream"))
        assert client("stream") == "fine"


def restart(mortal, faults, then=""):
    """Returns whether the daemon had found a fault itself."""
    mortal.kill()
    found = "is quarantined" in mortal.log
    faults.set(then)
    mortal.start()
    return found


# In the next two, the daemon keeps no record since it is on TCP, and its own checks
# seldom see `corrupt`.


@pytest.mark.parametrize("wrong", [False, True])
def test_a_paused_call_checks_what_its_vanished_daemon_gave(daemon, tmp_path, wrong):
    faults = Faults(tmp_path)
    np.save(tmp_path / "rates.npy", np.linspace(1, 2, 700_000, dtype="f4"))
    np.save(tmp_path / "one.npy", [1.0])
    each = {"shape": 2, "seed": 1, "rate_file": tmp_path / "rates.npy"}
    ways = [(way, spec) for way in ("grpc", "shm") for spec in (SPEC, each)]

    def outcomes():
        with ExitStack() as stack:
            for _ in range(2):  # Each queue's first use of the module.
                mortal.sample(shape_file=tmp_path / "one.npy")
            faults.set("cuda:0=corrupt" if wrong else "")
            clients = [
                stack.enter_context(mortal.stream(transport=way, **spec))
                for way, spec in ways
            ]
            firsts = [client.stdout.read(8) for client in clients]
            # The rest comes from the CPU, which is quicker than the stand-in.
            if restart(mortal, faults, "cuda:0=no-memory"):
                mortal.stop()
                faults.set("")
                mortal.start()
                return None
            return [
                (first + client.stdout.read(), client.wait(), client.stderr.read())
                for first, client in zip(firsts, clients, strict=True)
            ]

    with on_gpus(faults, listen="127.0.0.1:0") as mortal:
        results = wait_until(outcomes, "a fault that the daemon misses")
    for (_, spec), (data, status, error) in zip(ways, results, strict=True):
        if wrong:
            assert status == 1 and b"wrong bits before its daemon went" in error
        else:
            assert status == 0 and data == daemon.sample(**spec).tobytes(), error


def test_a_vanished_daemons_last_summary_is_made_again(tmp_path):
    faults = Faults(tmp_path)

    def answer(fault):
        faults.set(fault)
        served = client("client.moments(2, size=2**19)") == "fine"
        found = restart(mortal, faults)
        after = client("client.moments(2, size=10)")
        return served and not found and after

    with on_gpus(faults, listen="127.0.0.1:0") as mortal, Caller(mortal) as client:
        assert answer("") == "fine"
        told = wait_until(lambda: answer("cuda:0=corrupt"), "a fault that it misses")
        assert "wrong bits before its daemon went away" in told
        assert client("moments") == "fine"

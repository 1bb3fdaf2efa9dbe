"""Caps on calls and memory, stalled readers, and stopping."""

import signal
import subprocess

import grpc
import numpy as np
import pytest
from harness import METRICS, Daemon, refusal, wait_until

pytestmark = [pytest.mark.address, pytest.mark.thread]

ENDLESS = {"shape": 2, "count": 2**56}
SPEC = {"shape": 2, "seed": 2, "count": 6_000_000}
FULL = grpc.StatusCode.RESOURCE_EXHAUSTED


@pytest.mark.parametrize(
    "flag, streams, unit", [("--max-calls=3", 3, "calls"), ("--memory=32M", 4, "bytes")]
)
def test_a_full_daemon_refuses_and_the_library_waits(connect, pb, flag, streams, unit):
    with Daemon("--devices=cpu", flag, METRICS) as daemon:
        request = pb.SampleRequest(spec=ENDLESS)
        calls = [connect(daemon).Sample(request) for _ in range(streams)]
        for call in calls:
            next(call)
        assert f"{unit} in use" in refusal(FULL, next, connect(daemon).Sample(request))
        impatient = daemon.ctl("moments", retry_for=0.1, **SPEC)
        assert impatient.returncode == 3 and "gave up after" in impatient.stderr
        assert daemon.healthy() == ["cpu:0"]

        def refused():
            return daemon.metric("requests_total", status="RESOURCE_EXHAUSTED")

        before = refused()
        with subprocess.Popen(daemon.command("moments", **SPEC)) as patient:
            wait_until(lambda: refused() > before + 1, "a second attempt")
            for call in calls:
                call.cancel()
        assert patient.returncode == 0


def test_a_tenant_at_its_cap_leaves_room_for_another(connect, pb, tmp_path):
    (tmp_path / "tokens").write_text(f"a {'a' * 16}\nb {'b' * 16}\n")
    limits = ["--devices=cpu", "--max-calls=4", f"--tokens={tmp_path}/tokens", METRICS]
    with Daemon(*limits, listen="127.0.0.1:0") as daemon:

        def start(name):
            token = [("authorization", f"Bearer {name * 16}")]
            request = pb.SampleRequest(spec=ENDLESS)
            return connect(daemon).Sample(request, metadata=token)

        calls = [start("a"), start("a"), start("b")]
        for call in calls:
            next(call)
        assert 'tenant "token:a" has 2 of its 2 calls' in refusal(
            FULL, next, start("a")
        )
        assert daemon.metric("tenant_calls", tenant="token:a") == 2
        assert daemon.metric("tenant_memory_bytes", tenant="token:b") == 8 << 20
        for call in calls:
            call.cancel()


def test_stalled_calls_are_dropped_and_hold_nothing(connect, pb):
    with Daemon("--devices=cpu", "--stall-timeout=0.3", METRICS) as daemon:
        stock = connect(daemon)
        summary = stock.Moments.future(pb.MomentsRequest(spec=ENDLESS))
        unread = stock.Sample(pb.SampleRequest(spec=ENDLESS))

        def silence():
            wait_until(lambda: daemon.process.poll() is not None, "the end")
            yield from ()

        mute = [stock.SampleEach(silence()), stock.OpenRing(silence())]
        wait_until(lambda: daemon.metric("stalled_calls_total") == 3, "three drops")
        for call in (unread, *mute):
            refusal(grpc.StatusCode.CANCELLED, list, call)
        assert summary.cancel()
        wait_until(lambda: daemon.metric("memory_bytes") == 0, "the memory")


@pytest.mark.parametrize("each", [False, True])
def test_a_client_resumes_unnoticed_after_a_checkpoint_pause(daemon, tmp_path, each):
    spec = dict(SPEC)
    if each:
        np.save(tmp_path / "a.npy", np.full(spec.pop("count"), spec.pop("shape"), "f2"))
        spec["shape_file"] = tmp_path / "a.npy"
    with (
        Daemon("--devices=cpu", "--stall-timeout=0.3", METRICS) as strict,
        strict.stream(transport="grpc", **spec) as client,
    ):
        first = client.stdout.read(8)
        client.send_signal(signal.SIGSTOP)
        wait_until(lambda: strict.metric("stalled_calls_total") > 0, "the drop")
        wait_until(lambda: strict.metric("calls") == 0, "its place to be free")
        wait_until(lambda: strict.metric("memory_bytes") == 0, "its memory")
        client.send_signal(signal.SIGCONT)
        assert first + client.stdout.read() == daemon.sample(**SPEC).tobytes()
        assert client.wait() == 0 and client.stderr.read() == b""


def test_a_drain_refuses_new_calls_and_finishes_running_ones(connect, pb):
    with Daemon("--devices=cpu", "--grace=200") as daemon:
        stock = connect(daemon)
        call = stock.Sample(pb.SampleRequest(spec=SPEC))
        first = next(call)
        daemon.process.terminate()
        wait_until(lambda: not stock.serving(), "NOT_SERVING")
        wait_until(
            lambda: (
                stock.Moments.future(pb.MomentsRequest(spec=SPEC)).code()
                == grpc.StatusCode.UNAVAILABLE
            ),
            "a refusal",
        )
        assert first.count + sum(reply.count for reply in call) == SPEC["count"]
        assert daemon.process.wait(100) == 0
        assert not list(daemon.folder.glob("socket")) + list(daemon.folder.glob("*.fd"))


def test_calls_that_outlast_the_grace_period_are_cut_off(connect, pb):
    with Daemon("--devices=cpu", "--grace=0.2") as daemon:
        stock = connect(daemon)
        summary = stock.Moments.future(pb.MomentsRequest(spec=ENDLESS))
        stream = stock.Sample(pb.SampleRequest(spec=ENDLESS))
        next(stream)
        assert daemon.stop() == 0
        assert summary.code() in (
            grpc.StatusCode.UNAVAILABLE,
            grpc.StatusCode.CANCELLED,
        )

"""The daemon under a node's own limits, and under more than it can take."""

import contextlib
import signal
import socket
import subprocess

import grpc
import numpy as np
import pytest
from harness import (
    METRICS,
    PATIENCE,
    Client,
    Daemon,
    environment,
    refusal,
    wait_until,
)

pytestmark = [pytest.mark.address, pytest.mark.thread]

SPEC = {"shape": 2, "seed": 2, "count": 1_000_000}
ENDLESS = {"shape": 2, "count": 2**56}
SMALL = ["--devices=cpu", "--threads=1"]
EITHER = pytest.mark.parametrize("listen", [None, "127.0.0.1:0"], ids=["unix", "tcp"])


def dial(address):
    if not address.startswith("unix:"):
        return socket.create_connection(address.split(":"), PATIENCE)
    peer = socket.socket(socket.AF_UNIX)
    peer.connect(address.removeprefix("unix:"))
    return peer


@EITHER
def test_a_burst_of_connections_waits_and_health_says_so(connect, pb, listen):
    with Daemon(*SMALL, listen=listen, through=["prlimit", "--nofile=64"]) as daemon:
        early = connect(daemon)
        assert early.serving()
        with contextlib.ExitStack() as burst:
            for _ in range(100):
                burst.enter_context(dial(daemon.address))
            wait_until(lambda: not early.serving(), "NOT_SERVING")
            assert not early.ListDevices(pb.ListDevicesRequest()).serving
            assert early.Moments(pb.MomentsRequest(spec=SPEC)).count == SPEC["count"]
            late = subprocess.Popen(daemon.command("moments", **SPEC))
        assert late.wait(PATIENCE) == 0
        wait_until(early.serving, "SERVING")
        assert daemon.ctl("health").stdout == "serving\n"
        assert daemon.log.count("`ulimit -n` is 64") == 1


def test_a_burst_on_the_descriptor_socket_leaves_the_daemon_its_own(
    connect, pb, tmp_path
):
    def token(text):
        (tmp_path / "new").write_text(f"a {text * 16}")
        (tmp_path / "new").replace(tmp_path / "tokens")
        return [("authorization", f"Bearer {text * 16}")]

    token("1")
    limited = {"through": ["prlimit", "--nofile=64"]}
    with Daemon(*SMALL, f"--tokens={tmp_path}/tokens", **limited) as daemon:
        early = connect(daemon)
        assert early.serving()
        with contextlib.ExitStack() as burst:
            for _ in range(100):
                lease = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
                burst.enter_context(lease).connect(f"{daemon.folder}/socket.fd")
            assert lease.recv(100) == b""
            wait_until(lambda: not early.serving(), "NOT_SERVING")
            # Reading the file again takes a descriptor.
            ask, renewed = early.ListDevices.future, token("2")
            wait_until(
                lambda: not ask(pb.ListDevicesRequest(), metadata=renewed).exception(),
                "the new token",
            )
        wait_until(early.serving, "SERVING")


def test_a_ring_past_the_limit_on_file_sizes_is_refused_or_replaced(daemon):
    with Daemon(*SMALL, through=["prlimit", "--fsize=100000"]) as limited:
        assert np.array_equal(limited.sample(**SPEC), daemon.sample(**SPEC))
        ring = limited.ctl("sample", output="-", transport="shm", **SPEC)
        assert ring.returncode == 3 and "`ulimit -f`" in ring.stderr
        wait_until(lambda: limited.json("devices")["memory_used"] == 0, "the memory")


def test_a_log_past_the_limit_on_file_sizes_is_cut_short(connect):
    limited = {"through": ["prlimit", "--fsize=2000"]}
    with Daemon(*SMALL, "--log-level=debug", **limited) as daemon:
        call = connect(daemon).channel.unary_unary("/gammad.v1.Sampler/Moments")
        # A device's name that is not UTF-8, which Protobuf logs.
        for _ in range(50):
            refusal(grpc.StatusCode.INVALID_ARGUMENT, call, b"\x0a\x03\x5a\x01\xff")
        assert len(daemon.log) == 2000


@pytest.mark.parametrize("method", ["Moments", "SampleEach"])
def test_a_huge_request_is_cut_off_before_it_is_held(connect, method):
    with Daemon(*SMALL, "--memory=1GiB") as daemon:
        call = connect(daemon).channel.stream_stream(f"/gammad.v1.Sampler/{method}")
        replies = call(iter([bytes(500 << 20)]))
        refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, list, replies)
        daemon.assert_memory_below("VmHWM", 160)
        assert daemon.moments(**SPEC)["count"] == SPEC["count"]


def test_idle_tenants_are_forgotten_and_busy_ones_are_not(connect, pb, tmp_path):
    secrets = [f"{i:020d}" for i in range(1100)]
    lines = (f"t{i} {secret}\n" for i, secret in enumerate(secrets))
    (tmp_path / "tokens").write_text("".join(lines))
    tokens = [[("authorization", f"Bearer {secret}")] for secret in secrets]
    settings = [f"--tokens={tmp_path}/tokens", f"--stall-timeout={PATIENCE}", METRICS]
    with Daemon(*SMALL, *settings) as daemon:
        stock = connect(daemon)
        busy = stock.Sample(pb.SampleRequest(spec=ENDLESS), metadata=tokens[0])
        next(busy)
        request = pb.MomentsRequest(spec=SPEC | {"count": 7})
        for token in tokens[1:]:
            assert stock.Moments(request, metadata=token).count == 7
        assert daemon.ctl("health").returncode == 0
        scrape = daemon.scrape()
        assert scrape.count("\ngammad_tenant_calls{") == 1024
        assert 'gammad_tenant_calls{tenant="token:t0"} 1' in scrape
        assert '"token:t1"' not in scrape and '"token:t1099"' in scrape
        busy.cancel()


def test_health_answers_while_every_tenant_is_busy(connect, pb, tmp_path):
    secrets = [f"{i:020d}" for i in range(1024)]
    lines = (f"t{i} {secret}\n" for i, secret in enumerate(secrets))
    (tmp_path / "tokens").write_text("".join(lines))
    with Daemon(*SMALL, f"--tokens={tmp_path}/tokens", "--max-calls=2000") as daemon:
        stock, request = connect(daemon), pb.MomentsRequest(spec=ENDLESS)
        calls = [
            stock.Moments.future(request, metadata=[("authorization", f"Bearer {s}")])
            for s in secrets
        ]

        def all_admitted():
            return daemon.json("devices")["memory_used"] == 1024 * (512 << 10)

        wait_until(all_admitted, "the calls")
        assert daemon.ctl("health").returncode == 0 and stock.serving()
        assert "1024 busy tenants" in daemon.ctl("moments", retry_for=0, **SPEC).stderr
        for call in calls:
            call.cancel()
        assert daemon.moments(**SPEC)["count"] == SPEC["count"]


@EITHER
def test_paused_clients_give_all_their_memory_back(daemon, listen):
    spec = SPEC | {"count": 6_000_000}
    settings = ["--memory=32MiB", "--stall-timeout=0.3", METRICS]
    with (
        Daemon(*SMALL, *settings, listen=listen) as small,
        contextlib.ExitStack() as stack,
    ):
        paused = []
        for _ in range(6):
            client = stack.enter_context(small.stream(transport="grpc", **spec))
            paused.append((client, client.stdout.read(8)))
            client.send_signal(signal.SIGSTOP)
        wait_until(lambda: small.metric("memory_bytes") == 0, "all of the memory")
        assert small.metric("calls") == 0
        expected = daemon.sample(**spec).tobytes()
        for client, first in paused[:2]:
            client.send_signal(signal.SIGCONT)
            assert first + client.stdout.read() == expected and client.wait() == 0


def test_a_slow_reader_keeps_its_connection_beside_a_stalled_call(connect, pb):
    """A relay reads for it, so its socket is full whenever the daemon looks."""
    with Daemon(*SMALL, "--stall-timeout=2", METRICS) as daemon:
        near = f"{daemon.folder}/near"
        command = ["/usr/bin/python3", "-c", SLOW_RELAY, near, daemon.folder / "socket"]
        with Client(command, env=environment(), stdout=subprocess.PIPE) as relay:
            relay.stdout.readline()
            with grpc.insecure_channel(f"unix:{near}") as channel:
                slow = channel.unary_stream("/gammad.v1.Sampler/Sample")(
                    pb.SampleRequest(spec=ENDLESS, batch=1000).SerializeToString()
                )
                for drops in (1, 2):
                    unread = connect(daemon).Sample(pb.SampleRequest(spec=ENDLESS))
                    while daemon.metric("stalled_calls_total") < drops:
                        for _ in range(100):
                            next(slow)
                    unread.cancel()
        assert "stopped reading" not in daemon.log


SLOW_RELAY = """
import socket, sys, threading, time
listener, far = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
listener.bind(sys.argv[1])
listener.listen()
print(flush=True)
near = listener.accept()[0]
far.connect(sys.argv[2])
def copy(source, sink, pause):
    while data := source.recv(1 << 20):
        sink.sendall(data)
        time.sleep(pause)
threading.Thread(target=copy, args=[near, far, 0]).start()
copy(far, near, 0.05)
"""

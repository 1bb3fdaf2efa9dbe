"""Clients whose daemons or name service go away for a while."""

import json
import re
import select
import signal
import subprocess
import sys
import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import grpc
import pytest
from harness import (
    BIN,
    BUILD,
    METRICS,
    PATIENCE,
    ROOT,
    Client,
    Daemon,
    environment,
    flags,
    run,
    wait_until,
)

SPEC = {"shape": 0.7, "seed": 5, "count": 1000}
SMALL = ["--devices=cpu", "--threads=1", METRICS]
Code = grpc.StatusCode


def start(command, env=None, **options):
    return Client(
        [BIN / "gammactl", command, *flags(**options)],
        env=environment(**env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def has_tried(client):
    """Whether it has ended, or has gRPC's threads and has slept many times since."""
    if client.poll() is not None:
        return True
    with open(f"/proc/{client.pid}/status") as file:
        status = dict(line.split(":", 1) for line in file)
    return int(status["Threads"]) > 1 and int(status["voluntary_ctxt_switches"]) > 10


@pytest.mark.address
@pytest.mark.parametrize("listen", [None, "127.0.0.1:0"], ids=["unix", "tcp"])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_first_connection_rides_out_a_restart(listen, how):
    with Daemon(*SMALL, listen=listen) as daemon:
        daemon.stop(how)
        with start("moments", server=daemon.address, **SPEC) as client:
            wait_until(lambda: has_tried(client), "its first tries")
            daemon.start()
            assert client.wait(PATIENCE) == 0, client.stderr.read()


def test_a_first_connection_waits_only_where_that_can_help(tmp_path):
    """With these settings, a client that waited would outlast the test."""
    with Daemon(*SMALL) as daemon:
        assert daemon.stop() == 0
        forever = {"retry_for": "1e9", **SPEC}
        never = run(
            "gammactl", "moments", *flags(server=f"unix:{tmp_path}/s", **forever)
        )
        assert never.returncode == 3 and "no daemon answers" in never.stderr
        assert daemon.ctl("health").returncode == 3
        ask = flags(server=daemon.address, **forever)
        assert run("gammactl", "moments", *ask, env={"GAMMAD_FALLBACK": 1}).stdout
        impatient = daemon.ctl("moments", retry_for=0.1, **SPEC)
        assert impatient.returncode == 3 and "no daemon answers" in impatient.stderr


def test_a_frozen_daemons_silence_counts_towards_giving_up(tmp_path):
    (tmp_path / "x.bin").symlink_to("/dev/null")
    spec = {"shape": 2, "count": "1e15", "retry_for": 25}
    with Daemon(*SMALL) as daemon, ExitStack() as stack:
        spec["server"] = daemon.address
        clients = [start("moments", **spec)] + [
            start("sample", transport=way, output=tmp_path / "x.bin", **spec)
            for way in ("grpc", "auto")
        ]
        for client in clients:
            stack.enter_context(client)
        wait_until(lambda: daemon.metric("calls") == 3, "the calls")
        daemon.process.send_signal(signal.SIGSTOP)
        for client in clients:
            assert client.wait(PATIENCE) == 3
            # A further attempt would have ended with another cause.
            assert re.search("gave up.*(keepalive|ping) ", client.stderr.read())
        daemon.kill()


@contextmanager
def relay(pb, daemon, folder, intercept):
    """A server that passes calls on to the daemon, and claims that a GPU made them.

    `intercept` sees each call's method, number among that method's, and context, and
    may abort it. What it returns, if anything, is the reply.
    """
    counts, lock = Counter(), threading.Lock()
    options = [("grpc.enable_http_proxy", 0)]

    def before(method, context):
        with lock:
            counts[method] += 1
            number = counts[method]
        return intercept(method, number, context)

    def devices(request, context):
        reply = before("ListDevices", context) or pb.ListDevicesResponse()
        return reply.SerializeToString()

    def moments(request, context):
        before("Moments", context)
        call = channel.unary_unary("/gammad.v1.Sampler/Moments")
        reply = pb.MomentsResponse.FromString(call(request))
        reply.devices[:] = ["ze:0"]
        return reply.SerializeToString()

    def sample(request, context):
        for data in channel.unary_stream("/gammad.v1.Sampler/Sample")(request):
            reply = pb.SampleResponse.FromString(data)
            reply.device = "ze:0"
            yield reply.SerializeToString()
            before("Batch", context)

    handlers = {
        "ListDevices": grpc.unary_unary_rpc_method_handler(devices),
        "Moments": grpc.unary_unary_rpc_method_handler(moments),
        "Sample": grpc.unary_stream_rpc_method_handler(sample),
    }
    service = grpc.method_handlers_generic_handler("gammad.v1.Sampler", handlers)
    address = f"unix:{folder}/relay-{uuid.uuid4().hex[:8]}"
    with grpc.insecure_channel(daemon.address, options) as channel:
        server = grpc.server(ThreadPoolExecutor(4), [service])
        server.add_insecure_port(address)
        server.start()
        try:
            yield address, counts
        finally:
            server.stop(0).wait()


@pytest.mark.address
@pytest.mark.parametrize("command", ["moments", "sample"])
@pytest.mark.parametrize(
    "at_last, status, message",
    [("sound", 0, ""), ("faulty", 1, "wrong bits"), ("mute", 3, "cannot tell")],
)
def test_a_request_ends_well_only_once_its_daemon_vouches_for_its_gpus(
    pb, daemon, tmp_path, command, at_last, status, message
):
    def intercept(method, number, context):
        # The stream then spans two calls, as the summary does.
        if (method, number) == ("Batch", 1):
            context.abort(Code.UNAVAILABLE, "a hiccup")
        if method != "ListDevices" or number == 1:
            return None
        if number <= 3 or at_last == "mute":
            context.abort(Code.UNAVAILABLE, "not now")
        found = {"seconds_since_mismatch": 0} if at_last == "faulty" else {}
        return pb.ListDevicesResponse(devices=[{"id": "ze:0", **found}])

    options = {
        "moments": {"count": 2**26 + 1},
        "sample": {"count": 200_000, "transport": "grpc", "output": tmp_path / "x.bin"},
    }[command] | {"retry_for": 0.1 if at_last == "mute" else PATIENCE}
    with relay(pb, daemon, daemon.folder, intercept) as (address, _):
        result = run("gammactl", command, *flags(server=address, **SPEC | options))
    assert result.returncode == status and message in result.stderr


def test_a_message_that_is_too_large_is_not_sent_again(pb, daemon):
    def intercept(method, number, context):
        if method == "Moments":
            words = "Received message larger than max (50 vs. 40)"
            context.abort(Code.RESOURCE_EXHAUSTED, words)

    with relay(pb, daemon, daemon.folder, intercept) as (address, counts):
        result = run("gammactl", "moments", *flags(server=address, retry_for=1, **SPEC))
    assert result.returncode == 3 and counts["Moments"] == 1


@pytest.mark.address
@pytest.mark.thread
@pytest.mark.parametrize("code", [Code.INTERNAL, Code.UNAVAILABLE])
def test_a_daemon_that_is_resting_after_an_error_saves_the_request(pb, daemon, code):
    stumbled = threading.Event()

    def stumbles(method, number, context):
        if (method, number) == ("Moments", 1):
            stumbled.set()
            context.abort(code, "once")

    def quits(method, number, context):
        if method == "Moments":
            stumbled.wait(PATIENCE)
            if number > 2:
                context.abort(Code.FAILED_PRECONDITION, "for good")

    spec = SPEC | {"count": 2**23}
    with (
        relay(pb, daemon, daemon.folder, stumbles) as (one, _),
        relay(pb, daemon, daemon.folder, quits) as (other, _),
    ):
        both = flags(server=f"{one},{other}", retry_for=0, json=True, **spec)
        result = run("gammactl", "moments", *both)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) | {"devices": None} == daemon.figures(**spec)


class NameService:
    """Knows pool.test, from a file. It asks no real name server."""

    def __init__(self, folder):
        source = ROOT / "tests/support/slow_resolver.c"
        library = folder / "slow_resolver.so"
        subprocess.run(["gcc", "-shared", "-fPIC", source, "-o", library], check=True)
        self.hosts, self.outage = folder / "hosts", folder / "outage"
        self.publish(2, 3)
        self.env = {
            "LD_PRELOAD": f"{library} libnss_wrapper.so",
            "NSS_WRAPPER_HOSTS": self.hosts,
            "TEST_OUTAGE": self.outage,
            "GRPC_DNS_RESOLVER": "native",
        }

    def publish(self, *numbers):
        draft = self.hosts.with_name("draft")
        draft.write_text("".join(f"127.0.0.{n} pool.test\n" for n in numbers))
        draft.replace(self.hosts)

    def failed_lookups(self):
        return self.outage.read_text().count(".")


@pytest.fixture
def pool():
    with Daemon(*SMALL, listen="127.0.0.2:0") as first:
        port = first.address.split(":")[1]
        with Daemon(*SMALL, listen=f"127.0.0.3:{port}"):
            yield f"pool.test:{port}"


# For each line of its input, it prints how many daemons shared a summary.
ASKING = """
import gammad, sys
client = gammad.connect(sys.argv[1], retry_for=0)
for _ in sys.stdin:
    print(len(client.moments(2, size=2**22).devices), flush=True)
"""


@pytest.mark.parametrize("how", ["fail", "hang"])
def test_calls_go_on_while_the_name_service_does_not(pool, tmp_path, how):
    names = NameService(tmp_path)
    env = environment(PYTHONPATH=BUILD / "python", **names.env)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with Client([sys.executable, "-c", ASKING, pool], env=env, **pipes) as client:

        def ask():
            print(file=client.stdin, flush=True)
            assert select.select([client.stdout], [], [], PATIENCE)[0], "it stalled"
            return int(client.stdout.readline())

        wait_until(lambda: ask() == 2, "both daemons")
        names.outage.write_text(how)
        wait_until(lambda: ask() and names.failed_lookups(), "a failed lookup")
        wait_until(lambda: ask() == 2, "both daemons again")
        client.stdin.close()
        assert client.wait(PATIENCE) == 0


def test_a_first_connection_rides_out_a_failing_name_service(pool, tmp_path):
    names = NameService(tmp_path)
    names.outage.write_text("fail")
    with start("moments", names.env, server=pool, **SPEC) as client:
        wait_until(
            lambda: names.failed_lookups() > 14 or client.poll() is not None, "tries"
        )
        names.outage.unlink()
        assert client.wait(PATIENCE) == 0, client.stderr.read()

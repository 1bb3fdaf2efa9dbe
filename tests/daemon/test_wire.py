"""The daemon's memory, whatever arrives on the wire and however little there is."""

import contextlib
import socket
import struct
import subprocess
import threading
import zlib

import grpc
import pytest
from harness import (
    BIN,
    PATIENCE,
    SANITIZED,
    Client,
    Daemon,
    environment,
    refusal,
    wait_until,
)

SMALL = ["--devices=cpu", "--threads=1", "--memory=32MiB"]
SPEC = {"shape": 2, "seed": 1, "count": 1000}
SAMPLER = "/gammad.v1.Sampler/"
Code = grpc.StatusCode
unsanitized = pytest.mark.skipif(SANITIZED, reason="a sanitizer's memory would count")


class RawConnection(socket.socket):
    """HTTP/2 by hand, for what gRPC's client would not send. It obeys no limit."""

    DATA, HEADERS, SETTINGS, CONTINUATION = 0, 1, 4, 9

    def __init__(self, daemon):
        super().__init__(socket.AF_UNIX)
        self.settimeout(PATIENCE)
        self.connect(daemon.address.removeprefix("unix:"))
        self.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self.frame(self.SETTINGS, 0, 0)
        self.received = bytearray()
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        with contextlib.suppress(OSError):
            while data := self.recv(1 << 16):
                self.received += data

    def frame(self, kind, flags, stream, data=b""):
        head = struct.pack(">IBBI", len(data), kind, flags, stream)[1:]
        self.sendall(head + data)

    def start(self, stream, path, encoding="identity"):
        headers = {
            ":method": "POST",
            ":scheme": "http",
            ":path": path,
            ":authority": "test",
            "te": "trailers",
            "content-type": "application/grpc",
            "grpc-encoding": encoding,
        }
        block = "".join(
            f"\0{len(name):c}{name}{len(value):c}{value}"
            for name, value in headers.items()
        )
        self.frame(self.HEADERS, 4, stream, block.encode())

    def finish(self, stream, message, compressed=False):
        data = struct.pack(">BI", compressed, len(message)) + message
        for at in range(0, len(data), 1 << 14):
            self.frame(self.DATA, 0, stream, data[at : at + (1 << 14)])
        self.frame(self.DATA, 1, stream)


@pytest.fixture(scope="module")
def small():
    with Daemon(*SMALL) as started:
        yield started


@pytest.fixture(scope="module")
def bomb():
    """Under 64 KiB, so that it fits HTTP/2's first window, and 60 MiB if expanded."""
    packer = zlib.compressobj(wbits=31)
    return packer.compress(bytes(60 << 20)) + packer.flush()


@pytest.mark.address
@pytest.mark.parametrize(
    "path",
    [SAMPLER + name for name in ("Moments", "SampleEach", "ListDevices", "WatchFaults")]
    + [
        "/grpc.health.v1.Health/Check",
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
    ],
)
def test_no_method_expands_a_message_past_the_limit(small, bomb, path):
    with RawConnection(small) as peer:
        peer.start(1, path, "gzip")
        peer.finish(1, bomb, compressed=True)
        wait_until(lambda: b"grpc-status" in peer.received, "the call's end")
        assert b"larger than max" in peer.received or not path.startswith(SAMPLER)
    small.assert_memory_below("VmHWM", 64)


@pytest.mark.address
@pytest.mark.parametrize("how", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_a_compressed_request_is_served(stock, pb, how):
    request = pb.SampleEachRequest(
        spec={"seed": 1}, shapes=struct.pack("d", 2) * 400_000
    )
    plain, packed = (
        b"".join(r.data for r in stock.SampleEach(iter([request]), compression=way))
        for way in (None, how)
    )
    assert len(plain) == 3_200_000 and packed == plain


def inside_spec(fields):
    size = len(fields)
    return b"\x0a" + bytes(size >> s & 127 | 128 * (s < 21) for s in (0, 7, 14, 21))


@pytest.mark.address
@pytest.mark.parametrize(
    "fields",
    [
        pytest.param(b"\x5a\x00", id="empty devices"),
        pytest.param(b"\xf2\x01\x00", id="unknown strings"),
        pytest.param(b"\xf3\x01\xf4\x01", id="unknown groups"),
    ],
)
def test_a_message_of_tiny_fields_is_refused_unparsed(small, connect, fields):
    fields *= 4_000_000 // len(fields)
    call = connect(small).channel.unary_unary(SAMPLER + "Moments")
    refusal(Code.INVALID_ARGUMENT, call, inside_spec(fields) + fields)
    small.assert_memory_below("VmHWM", 64)


@unsanitized
def test_a_flood_of_streams_costs_its_connection_and_no_other(connect, pb):
    with Daemon(*SMALL) as daemon:
        stream = connect(daemon).Sample(pb.SampleRequest(spec=SPEC | {"count": 2**56}))
        next(stream)
        with RawConnection(daemon) as peer, pytest.raises(ConnectionError):
            for number in range(1, 80_000, 2):
                peer.start(number, "/grpc.health.v1.Health/Watch")
                peer.finish(number, b"")
        daemon.assert_memory_below("VmHWM", 320)
        assert "closing 1 connections" in daemon.log
        assert all(next(stream).count for _ in range(100))
        stream.cancel()


def test_a_client_holds_back_the_calls_that_are_far_past_the_cap(connect):
    with Daemon(*SMALL, "--max-calls=4") as daemon:
        stock = connect(daemon)
        assert stock.serving()
        watch = stock.channel.unary_stream("/grpc.health.v1.Health/Watch")
        calls = [watch(b"") for _ in range(4 + 256)]
        assert all(next(call) for call in calls)
        refusal(Code.DEADLINE_EXCEEDED, next, watch(b"", timeout=0.3))
        calls.pop().cancel()
        assert stock.serving()


def test_reflection_takes_few_threads():
    with Daemon(*SMALL) as daemon, RawConnection(daemon) as peer:
        before = daemon.status("Threads")
        for number in range(1, 400, 2):
            path = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
            peer.start(number, path)
        daemon.wait_until_idle()
        assert daemon.status("Threads") < before + 50
        daemon.kill()


@unsanitized
def test_under_a_limit_on_addresses_it_refuses_to_start_or_to_overspend(
    connect, pb, local
):
    def start(mebibytes):
        command = ["prlimit", f"--as={mebibytes << 20}", BIN / "gammad", "--until-eof"]
        options = ["--devices=cpu", "--threads=16", f"--listen=unix:{local}/s"]
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with Client(command + options, env=environment(), **pipes) as process:
            return process.stderr.read(), process.wait()

    log, status = start(128)
    assert status == 3 and "refused a thread" in log
    log, status = start(400)
    assert status == 3 and "the daemon needs at least" in log
    least = int(log.split()[-1]) << 10
    through = ["prlimit", f"--as={least + (16 << 20)}"]
    with Daemon("--devices=cpu", "--threads=16", through=through) as daemon:
        stock = connect(daemon)
        request = pb.SampleRequest(spec=SPEC | {"count": 2**56})
        calls = [stock.Sample(request) for _ in range(100)]
        # The daemon may take them in any order.
        assert "bytes in use" in refusal(
            Code.RESOURCE_EXHAUSTED, list, map(next, calls)
        )
        for call in calls:
            call.cancel()
        assert daemon.moments(**SPEC)["count"] == 1000

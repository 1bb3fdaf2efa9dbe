"""Fixtures of the tests that talk to a daemon. They need grpcio."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import grpc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from harness import METRICS, ROOT, Daemon


@pytest.fixture(scope="session")
def daemon():
    """A daemon on the CPU, shared by the tests that leave it as it was."""
    with Daemon("--devices", "cpu", METRICS) as started:
        yield started


@pytest.fixture(scope="session")
def pb(tmp_path_factory):
    """The messages, made from the .proto file as any user would."""
    folder = tmp_path_factory.mktemp("proto")
    command = [
        "protoc",
        f"-I{ROOT}/proto",
        f"--python_out={folder}",
        "gammad/v1/sampler.proto",
    ]
    subprocess.run(command, check=True)
    sys.path.insert(0, str(folder / "gammad/v1"))
    return importlib.import_module("sampler_pb2")


@pytest.fixture
def local():
    """For --tmpdir. pytest's folder can be too long for a socket."""
    with tempfile.TemporaryDirectory(dir="/tmp", prefix="gammad-test-") as folder:
        yield Path(folder)


class Stock:
    """A client with nothing but grpcio and its default limits."""

    def __init__(self, pb, channel):
        self.channel = channel
        word = {False: "unary", True: "stream"}
        file = FileDescriptorProto.FromString(pb.DESCRIPTOR.serialized_pb)
        for method in file.service[0].method:
            kind = f"{word[method.client_streaming]}_{word[method.server_streaming]}"
            call = getattr(channel, kind)(
                f"/gammad.v1.Sampler/{method.name}",
                getattr(pb, method.input_type.split(".")[-1]).SerializeToString,
                getattr(pb, method.output_type.split(".")[-1]).FromString,
            )
            setattr(self, method.name, call)

    def serving(self):
        check = self.channel.unary_unary("/grpc.health.v1.Health/Check")
        return {b"\x08\x01": True, b"\x08\x02": False}[check(b"")]


@pytest.fixture
def connect(pb):
    channels = []

    def to(daemon):
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        channels.append(grpc.insecure_channel(daemon.address, options))
        return Stock(pb, channels[-1])

    yield to
    for channel in channels:
        channel.close()


@pytest.fixture
def stock(connect, daemon):
    return connect(daemon)

"""What gRPC and Protobuf say goes through the daemon's log, in any version."""

import json

import grpc
import pytest
from harness import Daemon, refusal, run

SECRET = "a-token-that-no-log-may-show"
VERBOSE = ["--devices=cpu", "--log-format=json", "--log-level=debug"]


def messages(daemon, library):
    lines = [json.loads(line)["message"] for line in daemon.log.splitlines()]
    return "\n".join(line for line in lines if line.startswith(f"{library}: "))


def test_headers_that_grpc_quotes_show_no_token(connect, pb):
    tracing = {"GRPC_TRACE": "http,chttp2_hpack_parser", "GRPC_VERBOSITY": "debug"}
    with Daemon(*VERBOSE, env=tracing) as daemon:
        headers = [("x-note", "harmless"), ("authorization", f"Bearer {SECRET}")]
        connect(daemon).ListDevices(pb.ListDevicesRequest(), metadata=headers)
        assert daemon.stop() == 0
        assert "harmless" in messages(daemon, "gRPC")
        assert SECRET not in daemon.log


@pytest.mark.parametrize("method", ["Moments", "Histogram"])
def test_protobuf_reports_a_malformed_message_there(connect, pb, method):
    valid = pb.MomentsRequest(spec={"devices": ["cpu"]}).SerializeToString()
    with Daemon(*VERBOSE) as daemon:
        call = connect(daemon).channel.unary_unary(f"/gammad.v1.Sampler/{method}")
        malformed = valid.replace(b"c", b"\xff")
        text = refusal(grpc.StatusCode.INVALID_ARGUMENT, call, malformed)
        assert text == f"the request is not a gammad.v1.{method}Request"
        assert "UTF-8" in messages(daemon, "Protobuf")


def test_a_newline_in_a_path_or_a_flag_starts_no_line(daemon):
    odd = f"unix:{daemon.folder}/a\nb\x1b[2J"
    with Daemon("--devices=cpu", listen=odd) as first:
        assert len(first.log.splitlines()) == 1 and r"a\x0ab\x1b[2J" in first.log
        assert run("gammactl", "health", "--server", odd).returncode == 0
        for result in (
            run("gammad", "--devices=cpu", "--listen", odd),
            run("gammad", "--log-level", "a\nb"),
            run("gammad", "--listen=a\nb:1"),
            run("gammactl", "devices", "--server", odd + "c"),
        ):
            assert result.returncode != 0 and len(result.stderr.splitlines()) == 1

"""The service as a stock gRPC client sees it."""

import math
import re

import grpc
import numpy as np
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet
from harness import Daemon, wait_until

pytestmark = [pytest.mark.address, pytest.mark.thread]

ENDLESS = 2**56


def test_batches_come_in_order_with_their_offsets(daemon, stock, pb):
    spec = {"shape": 0.7, "rate": 3, "seed": 2**64 - 1, "offset": 77, "count": 700_001}
    expected = daemon.sample(**spec).tobytes()
    for batch, largest in [(0, 2**17), (999, 999), (10**12, 2**17)]:
        replies = list(stock.Sample(pb.SampleRequest(spec=spec, batch=batch)))
        assert b"".join(reply.data for reply in replies) == expected
        assert {reply.count for reply in replies[:-1]} == {largest}
        assert [reply.offset for reply in replies] == list(range(77, 700_078, largest))
        labels = {(reply.seed, reply.algorithm, reply.device) for reply in replies}
        assert labels == {(2**64 - 1, 1, "cpu:0")}


def test_daemon_draws_and_reports_a_seed_and_zero_is_a_seed(stock, pb):
    def draw(**seed):
        (reply,) = stock.Sample(pb.SampleRequest(spec={"shape": 2, "count": 9} | seed))
        return reply

    first, second = draw(), draw()
    assert first.data != second.data and first.seed < 2**53
    assert draw(seed=first.seed) == first
    assert draw(seed=0) == draw(seed=0)


BAD_NUMBERS = [(math.nan, "nan"), (math.inf, "inf"), (0, "0"), (-1.5, "-1.5")]
BAD_SPECS = [
    ({field: value}, f"{field} is {text}; it must be finite and above 0")
    for field in ("shape", "scale", "rate")
    for value, text in BAD_NUMBERS
] + [
    ({"rate": 1e-310}, "rate is 1e-310; it must be above 2^-1024"),
    ({"rate": 2, "scale": 3}, "scale is 3 and rate is 2; give only one"),
    ({"offset": 2**56 - 4}, "count is 5; their sum must be at most 2^56"),
    ({"offset": 2**64 - 1}, "offset is 18446744073709551615"),
    ({"dtype": 9}, "dtype is 9; it must be DTYPE_F64"),
    ({"algorithm": 2}, "algorithm is 2; the only version is 1"),
    ({"devices": ["gpu\n"]}, 'devices has "gpu\\n"; each entry must be auto'),
    ({"devices": ["cpu"] * 1000}, "devices has 1000 entries; at most 256"),
]


@pytest.mark.parametrize("change, message", BAD_SPECS)
def test_bad_input_is_named_and_the_next_request_works(stock, pb, change, message):
    good = {"shape": 2, "count": 5}
    for call in (
        lambda spec: list(stock.Sample(pb.SampleRequest(spec=spec))),
        lambda spec: stock.Moments(pb.MomentsRequest(spec=spec)),
    ):
        with pytest.raises(grpc.RpcError) as refusal:
            call(good | change)
        assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
        assert message in refusal.value.details()
        assert call(good)


def test_bytes_that_are_no_request_are_refused(stock):
    with pytest.raises(grpc.RpcError) as refusal:
        list(stock.channel.unary_stream("/gammad.v1.Sampler/Sample")(b"\xff\xff"))
    assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_moments_carry_their_state_and_leave_out_what_is_undefined(stock, pb):
    spec = {"shape": 2, "seed": 1, "offset": 3000, "count": 20_000}
    reply = stock.Moments(pb.MomentsRequest(spec=spec))
    nodes = [(node.offset, node.offset + node.count) for node in reply.state]
    assert nodes == [(3000, 4096), (4096, 8192), (8192, 16384), (16384, 23000)]
    assert reply.max == max(node.max for node in reply.state)
    assert list(reply.devices) == ["cpu:0"]

    overflowing = spec | {"scale": 2e4, "dtype": "DTYPE_F16"}
    reply = stock.Moments(pb.MomentsRequest(spec=overflowing))
    (batch,) = stock.Sample(pb.SampleRequest(spec=overflowing))
    assert reply.infinities == np.isinf(np.frombuffer(batch.data, "<f2")).sum() > 0
    assert reply.max == math.inf and reply.min > 0 and not reply.HasField("mean")


@pytest.mark.parametrize("service", [b"", b"\x0a\x11gammad.v1.Sampler"])
def test_health_is_serving(stock, service):
    check = stock.channel.unary_unary("/grpc.health.v1.Health/Check")
    assert check(service) == b"\x08\x01"


def test_reflection_describes_the_service(stock):
    ask = stock.channel.stream_stream(
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    )
    list_services, file_of_symbol = b"\x3a\x00", b"\x22\x11gammad.v1.Sampler"
    services, file = ask(iter([list_services, file_of_symbol]))
    assert b"gammad.v1.Sampler" in services
    assert b"excess_kurtosis" in file


def fields_of(message):
    """A message's fields by number, for a type that is not installed."""
    fields = UnknownFieldSet(Empty.FromString(message))
    return {field.field_number: field.data for field in reversed(list(fields))}


def test_reflection_describes_every_service_that_it_lists(stock):
    ask = stock.channel.stream_stream(
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    )
    (listing,) = ask(iter([b"\x3a\x00"]))
    names = re.findall(rb"(?:grpc|gammad)\.[\w.]+", listing)
    assert b"grpc.health.v1.Health" in names
    for name in names:
        (reply,) = ask(iter([b"\x22" + bytes([len(name)]) + name]))
        # Field 4 of the reply holds files, as its own field 1.
        assert 4 in fields_of(reply), reply
        file = FileDescriptorProto.FromString(fields_of(fields_of(reply)[4])[1])
        assert name.decode() in [f"{file.package}.{s.name}" for s in file.service]
        if file.package == "grpc.health.v1":
            assert [m.name for m in file.service[0].method] == ["Check", "Watch"]


def test_a_reader_that_pauses_holds_the_daemon_back(connect, pb):
    with Daemon("--devices", "cpu") as daemon:
        spec = {"shape": 2, "seed": 1, "count": ENDLESS}
        call = connect(daemon).Sample(pb.SampleRequest(spec=spec))
        first = next(call)
        daemon.wait_until_idle()
        daemon.assert_memory_below("VmHWM", 64)
        assert daemon.moments(shape=2, count=10)["count"] == 10
        assert [next(call).offset for _ in range(200)][-1] == 200 * first.count
        call.cancel()


def test_cancelled_and_expired_calls_stop_working(daemon, stock, pb):
    spec = {"shape": 2, "count": ENDLESS}
    ticks = daemon.cpu_ticks()
    summary = stock.Moments.future(pb.MomentsRequest(spec=spec))
    wait_until(lambda: daemon.cpu_ticks() > ticks + 10, "the summary to start")
    summary.cancel()
    with pytest.raises(grpc.RpcError) as expiry:
        stock.Moments(pb.MomentsRequest(spec=spec), timeout=0.2)
    assert expiry.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    daemon.wait_until_idle()


def test_abandoned_streams_give_their_buffers_back(connect, pb):
    with Daemon("--devices", "cpu") as daemon:
        stock = connect(daemon)
        for _ in range(100):
            call = stock.Sample(pb.SampleRequest(spec={"shape": 2, "count": ENDLESS}))
            next(call)
            call.cancel()
        daemon.wait_until_idle()
        daemon.assert_memory_below("VmRSS", 128)

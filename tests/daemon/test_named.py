"""A distribution and its parameters by name, on the wire and in gammactl."""

import grpc
import numpy as np
import pytest
from harness import refusal, run

pytestmark = pytest.mark.address

INVALID = grpc.StatusCode.INVALID_ARGUMENT
WHICH = {"seed": 5, "offset": 77, "count": 3000}
# Field 1000, as the whole number 1.
UNKNOWN = b"\xc0\x3e\x01"


def named(**parameters):
    return WHICH | {"distribution": "gamma", "parameters": parameters}


def test_names_give_what_gammas_own_fields_give(daemon, stock, pb):
    expected = daemon.sample(shape=0.7, rate=3, **WHICH).tobytes()
    (reply,) = stock.Sample(pb.SampleRequest(spec=named(shape=0.7, rate=3)))
    assert reply.data == expected
    arrays = {"shape": np.full(3000, 0.7).tobytes()}
    request = pb.SampleEachRequest(spec=named(rate=3), arrays=arrays)
    assert b"".join(r.data for r in stock.SampleEach(iter([request]))) == expected
    by_flag = daemon.sample(distribution="gamma", shape=0.7, rate=3, **WHICH)
    assert by_flag.tobytes() == expected


@pytest.mark.parametrize(
    "spec, message",
    [
        (named(), "shape is required"),
        (named(shape=-1), "shape is -1; it must be finite and above 0"),
        (named(shape=1, skale=2), 'no parameter "skale"; it takes shape, scale, rate'),
        (named(shape=1, scale=2, rate=2), "give only one of them"),
        (named(shape=1) | {"shape": 1}, "but not both"),
        (WHICH | {"shape": 1, "parameters": {"rate": 2}}, "but not both"),
        (WHICH | {"distribution": "cauchy\n"}, '"cauchy\\n"; it must be one of: gamma'),
    ],
)
def test_a_wrong_name_is_refused(stock, pb, spec, message):
    request = pb.SampleRequest(spec=spec)
    assert message in refusal(INVALID, lambda: list(stock.Sample(request)))


@pytest.mark.parametrize(
    "method", ["Sample", "Moments", "Histogram", "SampleEach", "OpenRing"]
)
@pytest.mark.parametrize("nested", [False, True])
def test_an_unknown_field_is_refused(stock, pb, method, nested):
    request = getattr(pb, f"{method}Request")()
    spec = request.setup.spec if method == "OpenRing" else request.spec
    spec.shape, spec.count = 1, 1
    (spec if nested else request).MergeFromString(UNKNOWN)
    streams = method in ("SampleEach", "OpenRing")

    def call():
        reply = getattr(stock, method)(iter([request]) if streams else request)
        return reply if method in ("Moments", "Histogram") else list(reply)

    holder = "Spec" if nested else f"{method}Request"
    assert f"gammad.v1.{holder} has field 1000" in refusal(INVALID, call)


def test_list_devices_refuses_an_unknown_field_too(stock, pb):
    request = pb.ListDevicesRequest.FromString(UNKNOWN)
    assert "has field 1000" in refusal(INVALID, stock.ListDevices, request)


def test_gammactl_lists_the_table_without_a_daemon():
    listed = run("gammactl", "distributions").stdout.splitlines()
    assert [line.split()[:3] for line in listed[1:4]] == [
        ["gamma", "shape", "required"],
        ["gamma", "scale", "1"],
        ["gamma", "rate", "1"],
    ]

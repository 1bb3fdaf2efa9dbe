"""Parameters whose few values serve many samples, as a stock client sends them."""

import grpc
import numpy as np
import pytest
from harness import refusal

pytestmark = pytest.mark.address

SHAPES = np.array([0.5, 2.0, 7.0])
# As NumPy's SHAPES[:, None] in a result of dimensions (5, 3, 40_000).
ARRAY = {
    "name": "shape",
    "values": SHAPES.tobytes(),
    "extents": [40_000, 3, 5],
    "strides": [0, 1, 0],
    "origin": 100,
}
SPEC = {"distribution": "gamma", "seed": 3, "offset": 40_000, "count": 200_000}


def joined(replies):
    return b"".join(reply.data for reply in replies)


def test_a_broadcast_gives_the_bits_of_its_elements(stock, pb):
    shapes = np.broadcast_to(SHAPES[:, None], (5, 3, 40_000)).ravel()[39_900:][:200_000]
    rates = np.linspace(1, 2, shapes.size)

    def each(spec, **arrays):
        arrays = {name: array.tobytes() for name, array in arrays.items()}
        request = pb.SampleEachRequest(spec=spec, arrays=arrays)
        return joined(stock.SampleEach(iter([request])))

    spec = SPEC | {"broadcasts": [ARRAY]}
    assert joined(stock.Sample(pb.SampleRequest(spec=spec))) == each(SPEC, shape=shapes)
    assert each(spec, rate=rates) == each(SPEC, shape=shapes, rate=rates)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"values": b""}, "has 0 bytes"),
        ({"values": b"123456789"}, "has 9 bytes"),
        ({"values": np.array([1, -1, 1.0]).tobytes()}, "element 100: shape is -1"),
        ({"extents": [], "strides": []}, "needs 1 to 64 extents"),
        ({"extents": [1] * 65, "strides": [0] * 65}, "needs 1 to 64 extents"),
        ({"strides": [0, 1]}, "a stride for each"),
        ({"extents": [0, 3, 5]}, "product is not from 1"),
        ({"extents": [2**62, 3, 2**63]}, "product is not from 1"),
        ({"strides": [0, 2, 0]}, "reach past its 3 values"),
        ({"strides": [0, 2**63, 0]}, "reach past its 3 values"),
        ({"extents": [40_000, 3, 1]}, "does not cover"),
        ({"origin": 40_001}, "does not cover"),
        ({"name": "lam"}, "lam"),
    ],
)
def test_a_bad_broadcast_is_refused(stock, pb, change, message):
    request = pb.SampleRequest(spec=SPEC | {"broadcasts": [ARRAY | change]})
    replies = stock.Sample(request)
    assert message in refusal(grpc.StatusCode.INVALID_ARGUMENT, list, replies)


def test_a_broadcast_goes_only_where_it_has_one_meaning(stock, pb):
    def refused(method, request):
        return refusal(grpc.StatusCode.INVALID_ARGUMENT, lambda: list(method(request)))

    spec = SPEC | {"broadcasts": [ARRAY]}
    assert refused(stock.Moments, pb.MomentsRequest(spec=spec))
    for other in ({"broadcasts": [ARRAY, ARRAY]}, {"parameters": {"shape": 1}}):
        assert "shape" in refused(stock.Sample, pb.SampleRequest(spec=spec | other))
    endless = pb.SampleEachRequest(spec=spec | {"count": 0}, arrays={"rate": bytes(8)})
    assert "does not cover" in refused(stock.SampleEach, iter([endless]))
    newer = pb.SampleRequest(spec=spec)
    newer.spec.broadcasts[0].MergeFromString(b"\xf8\x07\x01")
    assert "has field 127" in refused(stock.Sample, newer)

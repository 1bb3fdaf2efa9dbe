"""A shape and a scale or rate for each sample."""

import io
import itertools

import grpc
import numpy as np
import pytest
from harness import Daemon, refusal

pytestmark = pytest.mark.address

SHAPES = np.array([[0.25, 1, 3], [40, 0.5, 7]])
RATES = np.array([[3, 0.5, 2], [1, 9, 0.125]])


def saved(path, array, **options):
    with open(path, "wb") as file:
        np.lib.format.write_array(file, np.asanyarray(array), **options)
    return path


def one_by_one(daemon, shapes, rates):
    pairs = enumerate(zip(shapes.flat, rates.flat, strict=True))
    return [
        daemon.sample(shape=a, rate=b, seed=4, offset=10 + i, count=1)[0]
        for i, (a, b) in pairs
    ]


@pytest.mark.parametrize("transport", ["grpc", "shm"])
def test_each_element_is_its_scalar_sample(daemon, tmp_path, transport):
    shapes, rates = saved(tmp_path / "a", SHAPES), saved(tmp_path / "b", RATES)
    scales = saved(tmp_path / "t", 1 / RATES)
    for options, a, b in [
        ({"shape_file": shapes, "rate_file": rates}, SHAPES, RATES),
        ({"shape_file": shapes, "scale_file": scales, "count": 6}, SHAPES, RATES),
        ({"shape_file": shapes, "rate": 3}, SHAPES, np.full(6, 3)),
        ({"shape": 0.5, "rate_file": rates}, np.full(6, 0.5), RATES),
    ]:
        samples = daemon.sample(seed=4, offset=10, transport=transport, **options)
        assert samples.shape == (2, 3)
        assert list(samples.flat) == one_by_one(daemon, a, b)


@pytest.mark.parametrize(
    "dtype", ["<f8", ">f8", "<f4", ">f4", "<f2", ">f2", "i1", ">i2", "<i8", "u1", ">u4"]
)
def test_a_file_as_numpy_saves_it_gives_what_a_plain_one_does(daemon, tmp_path, dtype):
    plain = np.arange(1.0, 25).reshape(2, 3, 4)
    expected = daemon.sample(shape_file=saved(tmp_path / "a", plain), seed=1)
    for order, major in itertools.product("CF", (1, 2, 3)):
        path = saved(tmp_path / "a", plain.astype(dtype, order), version=(major, 0))
        assert np.array_equal(daemon.sample(shape_file=path, seed=1), expected)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0)])
def test_empty_and_scalar_arrays_keep_their_shape(daemon, tmp_path, shape):
    path = saved(tmp_path / "a", np.ones(shape))
    assert daemon.sample(shape_file=path).shape == shape


def encoded(save, array):
    save(file := io.BytesIO(), array)
    return file.getvalue()


GOOD = encoded(np.save, np.ones(1000))
BAD_FILES = {
    "it is empty": b"",
    "not a .npy file": b"1.5\n2.5\n",
    "zip archive": encoded(np.savez, [1.0]),
    "pickled": encoded(np.save, np.array([1, None])),
    "records": encoded(np.save, np.ones(2, [("a", "f8")])),
    'its type is "<c16"': encoded(np.save, [1j]),
    "claims 1000 values, and it holds 999": GOOD[:-1],
    "claims 1000000000000000 values": GOOD.replace(
        b"1000,), }" + b" " * 12, b"1" + b"0" * 15 + b",), }"
    ),
    "truncated within its header": GOOD[:50],
    "several arrays": GOOD + GOOD,
    "element 2: shape is nan": encoded(np.save, np.float16([1, 2, np.nan])),
    "element 1: shape is -3": encoded(np.save, np.int8([1, -3])),
    "element 700000: shape is 0": encoded(np.save, 700_000.0 - np.arange(700_009)),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_named_and_nothing_is_written(daemon, tmp_path, message):
    (tmp_path / "a").write_bytes(BAD_FILES[message])
    result = daemon.ctl("sample", shape_file=tmp_path / "a", output=tmp_path / "x.npy")
    assert result.returncode == 2 and message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_flags_that_disagree_are_refused(daemon, tmp_path):
    shapes, turned = saved(tmp_path / "a", SHAPES), saved(tmp_path / "b", RATES.T)
    for options, message in [
        ({"rate_file": turned}, "(3, 2) and --shape-file (2, 3)"),
        ({"count": 5}, "--count is 5"),
        ({"shape": 2}, "excludes"),
        ({"rate": 2, "scale_file": shapes}, "excludes"),
    ]:
        result = daemon.ctl("sample", shape_file=shapes, output="-", **options)
        assert result.returncode == 2 and message in result.stderr


def test_a_stock_client_streams_any_length_in_bounded_memory(connect, pb):
    sizes = [1, 0, 250_000, 3, 65_537] * 60

    def requests():
        for i, size in enumerate(sizes):
            yield pb.SampleEachRequest(
                spec=None if i else {"seed": 5, "offset": 3, "dtype": "DTYPE_F16"},
                shapes=np.full(size, 2.5).tobytes(),
                rates=np.full(size, 3.0).tobytes(),
            )

    with Daemon("--devices=cpu") as daemon:
        data = b"".join(reply.data for reply in connect(daemon).SampleEach(requests()))
        daemon.assert_memory_below("VmHWM", 96)
        spec = {"shape": 2.5, "rate": 3, "seed": 5, "offset": 3, "dtype": "f16"}
        assert data == daemon.sample(count=sum(sizes), **spec).tobytes()


ONES = np.ones(3).tobytes()
FIRST = {"spec": {"seed": 1}, "shapes": ONES}


@pytest.mark.parametrize(
    "messages, text",
    [
        ([{"shapes": ONES}], "the first message must have a spec"),
        ([FIRST | {"shapes": ONES[:-1]}], "shapes has 23 bytes"),
        ([FIRST | {"scales": ONES[:8]}], "one length"),
        ([FIRST | {"scales": ONES, "rates": ONES}], "only one of"),
        ([FIRST | {"spec": {"shape": 2}}], "shape is 2; leave it out"),
        ([FIRST | {"spec": {"count": 2}}], "3 elements came, but count is 2"),
        ([FIRST | {"spec": {"count": 4}}], "3 elements came, but count is 4"),
        ([FIRST | {"spec": {"offset": 2**56 - 2}}], "leaves room for 2"),
        ([FIRST, {"scales": ONES}], "the same arrays as the first"),
        ([FIRST, {"shapes": np.float64([1, -2]).tobytes()}], "element 4: shape is -2"),
        (
            [FIRST | {"rates": np.float64([1, 1, 1e-320]).tobytes()}],
            "element 2: rate is 1e-320",
        ),
    ],
)
def test_the_daemon_refuses_bad_messages(stock, pb, messages, text):
    call = stock.SampleEach(pb.SampleEachRequest(**message) for message in messages)
    assert text in refusal(grpc.StatusCode.INVALID_ARGUMENT, list, call)

"""A shape and a scale or rate for each sample."""

import gzip
import io
import itertools

import grpc
import numpy as np
import pytest
from harness import PATIENCE, Daemon, refusal, widen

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
    "neither a .npy file nor UTF-8 text": "1.5\n2.5\n".encode("utf-16"),
    "it is compressed": gzip.compress(b"1.5\n2.5\n"),
    "8 bytes after the end of the 1000 values": GOOD + bytes(8),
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
    "element 1 is an integer that": encoded(np.save, np.int64([2**60, 2**53 + 1])),
    "element 2 is an integer that": encoded(np.save, np.uint64([1, 2**63, 2**64 - 1])),
    "element 3 is an integer that": encoded(
        np.save, np.asfortranarray([[1, -(2**63)], [-3, -(2**53) - 1]])
    ),
    "element 700001: shape is -1": encoded(np.save, 700_000.0 - np.arange(700_009)),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_named_and_nothing_is_written(daemon, tmp_path, message):
    (tmp_path / "a").write_bytes(BAD_FILES[message])
    result = daemon.ctl("sample", shape_file=tmp_path / "a", output=tmp_path / "x.npy")
    assert result.returncode == 2 and message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_our_own_files_serve_as_parameters(daemon, tmp_path):
    spec = {"shape": 30, "count": 500, "seed": 2}
    for dtype in ("f64", "f32", "f16", "bf16"):
        plain = saved(tmp_path / "a", widen(daemon.sample(dtype=dtype, **spec)))
        expected = daemon.sample(shape_file=plain, seed=1)
        for name in ("x.npy", "x.bin", "x.csv"):
            path = tmp_path / name
            assert (
                daemon.ctl("sample", output=path, dtype=dtype, **spec).returncode == 0
            )
            untold = (name, dtype) == ("x.npy", "bf16") or (
                name == "x.bin" and dtype != "f64"
            )
            if untold:
                result = daemon.ctl("sample", shape_file=path, output="-")
                assert result.returncode == 2 and "--file-dtype" in result.stderr
            found = daemon.sample(shape_file=path, seed=1, file_dtype=untold and dtype)
            assert np.array_equal(found, expected)


@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
def test_narrow_values_of_both_signs_are_not_read_as_f64(daemon, tmp_path, dtype):
    path, normal = tmp_path / "x.bin", {"distribution": "normal", "seed": 1}
    daemon.ctl("sample", output=path, count=100, dtype=dtype, **normal)
    result = daemon.ctl("sample", loc_file=path, output="-", **normal)
    assert result.returncode == 2 and "--file-dtype" in result.stderr
    found = daemon.sample(loc_file=path, file_dtype=dtype, scale=0, **normal)
    assert np.array_equal(found, widen(daemon.sample(count=100, dtype=dtype, **normal)))


def test_f64_values_of_both_signs_need_no_type(daemon, tmp_path):
    x = np.random.default_rng(1).normal(size=1000)
    for values in (x, x.round(1), x.round(2), x.astype("f4").astype("f8")):
        values.tofile(tmp_path / "x.bin")
        found = daemon.sample(
            distribution="normal", loc_file=tmp_path / "x.bin", scale=0
        )
        assert np.array_equal(found, values)


def test_16_bit_integers_are_still_read(daemon, tmp_path):
    for top, told in [(100, None), (20_000, "f64")]:
        plain = saved(tmp_path / "a", [1.0, top])
        narrow = saved(tmp_path / "b", np.uint16([1, top]))
        assert np.array_equal(
            daemon.sample(shape_file=narrow, file_dtype=told, seed=1),
            daemon.sample(shape_file=plain, seed=1),
        )


def test_one_table_gives_shapes_and_rates(daemon, tmp_path):
    shapes, rates = saved(tmp_path / "a", SHAPES), saved(tmp_path / "b", RATES)
    expected = daemon.sample(shape_file=shapes, rate_file=rates, seed=1)
    table = tmp_path / "t.csv"
    both = {"shape_file": table, "rate_file": table, "seed": 1}
    rows = np.c_[SHAPES.flat, RATES.flat]

    np.savetxt(table, rows, delimiter=",", header="Shape,Rate", comments="")
    assert np.array_equal(daemon.sample(**both), expected.ravel())

    np.savetxt(table, rows, header="a b")
    result = daemon.ctl("sample", output="-", **both)
    assert result.returncode == 2 and '("a", "b"); choose one with' in result.stderr
    found = daemon.sample(shape_column="a", rate_column=2, **both)
    assert np.array_equal(found, expected.ravel())
    # Text takes the dimensions of the .npy beside it.
    found = daemon.sample(shape_file=shapes, rate_file=table, column="b", seed=1)
    assert np.array_equal(found, expected)


@pytest.mark.parametrize("transport", ["grpc", "shm"])
@pytest.mark.parametrize("new_size", [10, 4_000_000])
def test_a_file_that_is_rewritten_midway_is_named(
    daemon, tmp_path, transport, new_size
):
    path = saved(tmp_path / "a", np.ones(4_000_000))
    options = {"shape_file": path, "transport": transport, "batch": 10_000, "seed": 1}
    with daemon.stream(**options) as client:
        assert client.stdout.read(8)
        saved(path, np.full(new_size, 2.0))
        _, errors = client.communicate(timeout=PATIENCE)
        assert client.returncode == 2
    assert f'"{path}": it changed while it was being read' in errors.decode()


def test_flags_that_disagree_are_refused(daemon, tmp_path):
    shapes, turned = saved(tmp_path / "a", SHAPES), saved(tmp_path / "b", RATES.T)
    (text := tmp_path / "c").write_text("1.5\n2.5\n")
    for options, message in [
        ({"rate_file": turned}, "(3, 2) and --shape-file (2, 3)"),
        ({"rate_file": text}, "has 2 values and --shape-file 6"),
        ({"column": 1}, "--column is only for a text file"),
        ({"shape_column": 1}, "--shape-column is only for a text file"),
        ({"file_dtype": "f32"}, "--file-dtype is only for"),
        ({"count": 5}, "--count is 5"),
        ({"shape": 2}, "excludes"),
        ({"rate": 2, "scale_file": shapes}, "excludes"),
    ]:
        result = daemon.ctl("sample", shape_file=shapes, output="-", **options)
        assert result.returncode == 2 and message in result.stderr
    for options, message in [
        ({"column": 1, "shape_column": 1}, "--column has no effect"),
        ({"file_dtype": "f32"}, "--file-dtype is only for"),
    ]:
        result = daemon.ctl("sample", shape_file=text, output="-", **options)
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

"""The Python package, in one process with grpcio."""

import hashlib
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import gammad
import mpmath
import numpy as np
import pytest
from harness import (
    METRICS,
    PATIENCE,
    ROOT,
    Client,
    Daemon,
    cuda,
    environment,
    wait_until,
)
from matplotlib.figure import Figure


@pytest.fixture(scope="module")
def client(daemon):
    with gammad.connect(daemon.address) as connected:
        yield connected


def python(*arguments, **env):
    return Client(
        [sys.executable, *map(str, arguments)],
        env=environment(PYTHONPATH=Path(gammad.__file__).parents[1], **env),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finished(process):
    with process:
        printed, errors = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0, errors
        return printed


@pytest.mark.parametrize("size", [7, 300_000])
@pytest.mark.parametrize(
    "dtype, name",
    [(None, "f64"), (np.float32, "f32"), ("half", "f16"), ("bfloat16", "bf16")],
)
def test_gamma_gives_gammactls_samples(daemon, client, size, dtype, name):
    spec = {"rate": 3, "seed": 2**64 - 1, "stream": 4, "offset": 2000}
    x = client.gamma(0.7, size=(2, size), dtype=dtype, **spec)
    expected = daemon.sample(shape=0.7, count=2 * size, dtype=name, **spec)
    assert x.shape == (2, size) and x.dtype == expected.dtype and x.flags.owndata
    assert np.array_equal(x.ravel(), expected)


def test_sizes_and_broadcasting_follow_numpy(client):
    theirs = np.random.default_rng()
    for shape, scale, size in [
        (2, 1, None),
        (2, 1, ()),
        (2, 1, 0),
        ([2], 1, None),
        ([[1], [2]], [1, 2, 3], None),
        ([1, 2], 1, (3, 2)),
        ([], 1, None),
    ]:
        ours = client.gamma(shape, scale=scale, size=size)
        assert np.shape(ours) == np.shape(theirs.gamma(shape, scale, size))
    assert isinstance(client.gamma(2), float)
    x = client.gamma([[0.5], [2]], rate=[1, 2, 3], seed=1)
    assert x[1, 1] == client.gamma(2, rate=2, seed=1, offset=4)
    first = client.gamma(2, size=1e3)
    assert np.array_equal(first, client.gamma(2, size=1000, seed=client.last_seed))


@pytest.mark.parametrize("n", [10, 100_000])
def test_any_kind_of_array_is_a_parameter_or_an_output(client, n):
    plain = np.arange(1.0, 6 * n + 1).reshape(n, 6) % 97 + 1
    expected = client.gamma(plain, seed=1)
    strided = np.repeat(plain, 2, axis=1)[:, ::2]
    for same in (
        plain.tolist(),
        plain.astype(int),
        plain.astype(">f4"),
        plain.copy("F"),
        strided,
    ):
        assert np.array_equal(client.gamma(same, seed=1), expected)
    for out in (np.empty_like(plain), np.empty_like(plain, order="F"), strided, plain):
        assert client.gamma(plain, seed=1, out=out) is out
        assert np.array_equal(out, expected)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"shape": -1}, "shape is -1; it must be finite and above 0"),
        ({"shape": [1, np.nan]}, "element 1: shape is nan"),
        ({"rate": np.r_[np.ones(99_999), 0]}, "element 99999: rate is 0"),
        ({"scale": [1, 2], "rate": 2}, "only one of"),
        ({"shape": "2"}, "must hold real numbers"),
        ({"shape": np.ma.array([1, 2], mask=[0, 1])}, "masked"),
        ({"shape": [[1], [2]], "size": 3}, "the parameters have the shape"),
        ({"size": -1}, "size is -1"),
        ({"seed": 2**64}, "seed is 18446744073709551616"),
        ({"dtype": int}, "dtype is int64"),
        ({"size": 2, "out": np.empty(3)}, "out is float64"),
        ({"devices": "gpu"}, 'devices has "gpu"'),
    ],
)
def test_bad_input_is_a_value_error(client, arguments, message):
    with pytest.raises(ValueError, match=message):
        client.gamma(**{"shape": 2} | arguments)


def test_batches_own_their_memory_and_keep_a_private_daemon(client):
    batches = list(
        gammad.local("cpu").batches(2, size=3_000_001, batch=700_000, seed=3)
    )
    assert [len(batch) for batch in batches] == [700_000] * 4 + [200_001]
    assert np.array_equal(
        np.concatenate(batches), client.gamma(2, size=3_000_001, seed=3)
    )


def test_summaries_are_gammactls(daemon, client):
    expected = daemon.moments(shape=2, rate=3, count=10**6, seed=1)
    moments = vars(client.moments(2, rate=3, size=1e6, seed=1))
    assert moments | {"devices": ["cpu:0"], "algorithm": 1} == expected
    assert client.moments(2, size=1).variance is None
    ours = client.histogram(2, rate=3, size=10**6, seed=1, bins=9)
    theirs = daemon.json("histogram", shape=2, rate=3, count=10**6, seed=1, bins=9)
    for name in ("edges", "counts", "expected"):
        assert list(getattr(ours, name)) == theirs[name]


@pytest.mark.parametrize("shape, log", [(2.5, False), (0.01, True), (1e10, False)])
def test_a_histogram_plots_itself_against_the_exact_density(client, shape, log):
    histogram = client.histogram(shape, scale=3, size=10**6, log=log, seed=2)
    axes = histogram.plot(Figure().subplots())
    heights, edges, _ = axes.patches[0].get_data()
    assert heights @ np.diff(edges) == pytest.approx(30.5 / 32, abs=0.02)
    at, density = axes.lines[0].get_xydata()[-5]
    with mpmath.workdps(40):
        x = (mpmath.exp(at) if log else mpmath.mpf(at)) / 3
        of_log = mpmath.exp(shape * mpmath.log(x) - x - mpmath.loggamma(shape))
    assert density == pytest.approx(float(of_log) / (1 if log else at), rel=1e-6)


def test_a_generator_goes_on_after_pickling_even_without_its_daemon():
    with Daemon("--devices=cpu") as daemon:
        client = gammad.connect(daemon.address, fallback=True)
        expected = client.gamma(2, size=200_004, seed=5, stream=6)
        generator = client.generator(5, stream=6)
        head = [generator.gamma(2), *generator.gamma(2, size=3)]
        with pytest.raises(ValueError):
            generator.gamma(0)
        saved = pickle.dumps(generator)
    assert np.array_equal(
        [*head, *pickle.loads(saved).gamma(2, size=200_000)], expected
    )


def test_a_waiting_call_releases_the_gil_and_answers_ctrl_c():
    script = """
import gammad, threading
client = gammad.connect()
threading.Timer(0.5, lambda: print("other threads run", flush=True)).start()
try:
    client.moments(2, size=10**15)
except KeyboardInterrupt:
    print(client.gamma(2, size=3).size)
"""
    with (
        Daemon("--devices=cpu") as daemon,
        python("-c", script, GAMMAD_SERVER=daemon.address) as process,
    ):
        assert process.stdout.readline() == "other threads run\n"
        # Not even a piece of the summary ends now.
        daemon.process.send_signal(signal.SIGSTOP)
        process.send_signal(signal.SIGINT)
        assert finished(process) == "3\n"
        daemon.process.send_signal(signal.SIGCONT)


def test_a_daemon_thread_may_be_drawing_at_exit():
    script = """
import gammad, threading, time
client = gammad.local("cpu")
def draw():
    while True:
        client.gamma(2, size=60_000)
threading.Thread(target=draw, daemon=True).start()
time.sleep(0.1)
"""
    assert finished(python("-c", script)) == ""


def test_batches_keep_the_parameters_that_they_began_with(client):
    shapes = np.full(3_000_000, 2.0)
    batches = client.batches(shapes, seed=1)
    shapes[:] = 1000
    assert np.array_equal(
        np.concatenate(list(batches)), client.gamma(2, size=shapes.size, seed=1)
    )


def test_threads_share_a_client(client):
    results = {}

    def draw(i):
        results[i] = client.gamma(2, size=200_000, seed=1, offset=200_000 * i)

    threads = [threading.Thread(target=draw, args=[i]) for i in range(6)]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    together = np.concatenate([results[i] for i in range(6)])
    assert np.array_equal(together, client.gamma(2, size=1_200_000, seed=1))


def test_each_thread_has_its_own_last_seed(client):
    client.gamma(2, seed=1)
    seen = []

    def draw():
        seen.append(client.last_seed)
        client.gamma(2, seed=2)
        seen.append(client.last_seed)

    thread = threading.Thread(target=draw)
    thread.start()
    thread.join()
    assert seen == [None, 2] and client.last_seed == 1


def test_falling_back_from_a_named_daemon_warns_once(tmp_path, monkeypatch, recwarn):
    warnings.simplefilter("always")
    monkeypatch.setenv("GAMMAD_SERVER", f"unix:{tmp_path}/none")
    private = pickle.dumps(gammad.local("cpu"))
    for client in (pickle.loads(private), gammad.connect(fallback=True)):
        client.gamma(2, size=100_000)
        assert len(recwarn) == 1
    assert f"unix:{tmp_path}/none" in str(recwarn.pop(RuntimeWarning).message)


@pytest.mark.parametrize("method", ["gamma", "batches", "moments", "histogram"])
def test_losing_a_named_daemon_later_warns_too(method):
    with Daemon("--devices=cpu") as daemon, warnings.catch_warnings():
        warnings.simplefilter("error")
        client = gammad.connect(daemon.address, fallback=True)
        client.moments(2, size=10)
    with pytest.warns(RuntimeWarning, match=daemon.address):
        result = getattr(client, method)(2, size=100_000, devices="cpu")
        if method == "batches":
            list(result)


@pytest.mark.parametrize("devices", [["cpu"] * 10**6, ["x" * (5 << 20)]])
def test_no_request_is_too_large_to_send(devices):
    with Daemon("--devices=cpu", METRICS) as daemon:
        client = gammad.connect(daemon.address)
        for call in (client.gamma, client.moments):
            with pytest.raises(ValueError, match="devices has"):
                call(2, size=10, devices=devices)
        assert daemon.metric("requests_total") == 1  # The greeting.


def test_after_a_fork_small_draws_work_and_others_fail_at_once():
    script = """
import gammad, os, pickle, sys
client = gammad.local("cpu")
batches = client.batches(2, size=10**12, batch=7)
next(batches)
if os.fork() == 0:
    print(pickle.loads(pickle.dumps(client.generator())).gamma(2, size=5).size)
    calls = [lambda: client.moments(2, size=10**6), gammad.connect().devices,
             lambda: next(batches)]
    for call in calls:
        try:
            call()
        except gammad.ServiceError as error:
            print("forked" in str(error))
    sys.exit()
print(os.wait()[1], client.moments(2, size=9).count, next(batches).size)
"""
    assert finished(python("-c", script)).split() == [
        "5",
        "True",
        "True",
        "True",
        "0",
        "9",
        "7",
    ]


def test_a_private_daemon_ends_with_its_process():
    script = """
import gammad, os, time
client = gammad.local("cpu")
print(open(f"/proc/self/task/{os.getpid()}/children").read(), flush=True)
time.sleep(1000)
"""
    with python("-c", script) as owner:
        status = Path(f"/proc/{int(owner.stdout.readline())}/status")
    wait_until(lambda: not status.exists() or "zombie" in status.read_text(), "its end")
    with pytest.raises(ValueError, match='devices has "gpu"'):
        gammad.local("gpu")


def test_cuda_batches_lie_in_the_callers_context(client):
    script = """
import ctypes as c, gammad, hashlib
driver, context = c.CDLL("libcuda.so.1"), c.c_void_p()
assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(c.byref(context), 0) == 0
assert driver.cuCtxSetCurrent(context) == 0
client, digest = gammad.local("cuda"), hashlib.sha256()
uuid = client.devices()[0].uuid
for address, count in client.cuda_batches(uuid, 2, size=25_000, batch=10_000, seed=1):
    host = c.create_string_buffer(8 * count)
    assert driver.cuMemcpyDtoH_v2(host, c.c_uint64(address), c.c_size_t(8 * count)) == 0
    digest.update(host)
print(digest.hexdigest())
"""
    printed = finished(python("-c", script, **cuda(CUDA_VISIBLE_DEVICES="0")))
    assert (
        printed.strip()
        == hashlib.sha256(client.gamma(2, size=25_000, seed=1)).hexdigest()
    )


def test_the_gibbs_example_finds_the_rate_that_made_its_data(daemon):
    example = ROOT / "examples/poisson_gamma.py"
    words = finished(python(example, GAMMAD_SERVER=daemon.address)).split()
    assert abs(float(words[2]) - 2.5) < 5 * float(words[4].rstrip(",")) < 0.05

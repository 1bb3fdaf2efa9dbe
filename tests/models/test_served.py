"""Models in daemons: large data, faults, long runs, many nodes and every way in."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext, suppress

import gammad
import grpc
import numpy as np
import pytest
from harness import (
    METRICS,
    PATIENCE,
    ROOT,
    Client,
    Daemon,
    Faults,
    cuda,
    environment,
    events,
    hip,
    level_zero,
    refusal,
    run,
    wait_until,
)

BOOK = """
z = gamma(4, scale=0.25)
total = 0
for i in range(len(lam)):
    for claim in range(poisson(lam[i] * z)):
        total += min(gamma(shape[i]), limit)
return total
"""
DATA = {"lam": [0.5, 2, 0.1], "shape": [1.5, 0.3, 4], "limit": 5}
PICK = "return table[floor(random() * len(table))] + gamma(2)"
SLOW = "x = 0\nfor i in range(n):\n    x += gamma(2)\nreturn x"
SMALL = ["--devices=cpu", "--threads=1", METRICS]
BAD = grpc.StatusCode.INVALID_ARGUMENT


@pytest.fixture(scope="module")
def book():
    return gammad.Model(BOOK, **DATA)


def own(seed=1):
    return gammad.default_rng(seed)


@pytest.mark.address
@pytest.mark.thread
@pytest.mark.parametrize("results", ["total", "z, total"])
def test_samples_and_batches_by_each_transport(daemon, tmp_path, results):
    (tmp_path / "book").write_text(text := BOOK.replace("n total", f"n {results}"))
    model, options = gammad.Model(text, **DATA), {"size": 300_000, "seed": 1}
    expected = own().sample(model, 300_000)
    with gammad.connect(daemon.address) as client:
        np.testing.assert_equal(
            client.sample(model, devices="cpu", **options), expected
        )
        last = list(client.batches(model, batch=70_000, **options))[-1]
    if isinstance(last, dict):
        last, expected = last["total"], expected["total"]
    assert np.array_equal(last, expected[280_000:])
    for transport in "grpc", "shm":
        spec = {"model": tmp_path / "book", "transport": transport, "devices": "cpu"}
        words = daemon.command("sample", output="x.npy", count=300_000, seed=1, **spec)
        data = ["--data=lam=0.5,2,0.1", "--data=shape=1.5,0.3,4", "--data=limit=5"]
        assert run("gammactl", *words[1:], *data, cwd=tmp_path).returncode == 0
        made = np.load(tmp_path / "x.npy").reshape(300_000, -1)
        assert np.array_equal(made[:, -1], expected)


@pytest.mark.parametrize(
    "name, vendor", [("ze:0", level_zero), ("cuda:0", cuda), ("hip:0", hip)]
)
def test_only_summaries_leave_a_gpu_and_data_goes_there_once(name, vendor, tmp_path):
    counters, table = tmp_path / "events", np.arange(50_000.0)
    model, size = gammad.Model(PICK, table=table), 2_000_000
    with Daemon(
        f"--devices={name}", env=vendor() | {"GAMMAD_TEST_COUNTERS": counters}
    ) as daemon:
        client = gammad.connect(daemon.address)
        for _ in range(4):
            client.quantiles(model, 0.5, size=5000, seed=1)
            client.histogram(model, bins=[0, 1], size=1, seed=1)
            client.moments(model, size=1, seed=1)
        before = len(events(counters, "to-host")), len(events(counters, "to-device"))
        found = client.moments(model, size=size, seed=1)
        client.histogram(model, bins=[0, 1e4, 2e4], size=size, seed=1)
        client.quantiles(model, 0.999, size=size, seed=1)
    assert found.mean == own().moments(model, size=size).mean
    left = [event[1] for event in events(counters, "to-host")[before[0] :]]
    sent = [event[1] for event in events(counters, "to-device")[before[1] :]]
    assert 0 < sum(left) < 0.05 * 3 * size * 8
    assert sent.count(table.nbytes) <= 8


@pytest.mark.parametrize("when", ["from the start", "in service"])
def test_a_gpu_that_takes_a_wrong_step_is_caught(book, tmp_path, when):
    faults = Faults(tmp_path)
    env = level_zero(ZE_FLAT_DEVICE_HIERARCHY="COMPOSITE", ZE_AFFINITY_MASK="0")
    right = own().moments(book, size=3000).mean
    with Daemon("--devices=ze", env=env | faults.env) as daemon:
        client = gammad.connect(daemon.address)
        for _ in range(8 if when == "in service" else 0):
            assert client.moments(book, size=3000, seed=1).mean == right
        daemon.wait_until_idle()
        faults.set("ze:0=corrupt-steps")
        # Those whom it has served are told.
        with suppress(gammad.DataLossError) if when == "in service" else nullcontext():
            while len(daemon.healthy()) == 2:
                assert client.moments(book, size=3000, seed=1).mean == right
        reason = daemon.devices()["ze:0"]["reason"]
    assert "model" in reason and ("suspect" in reason or when != "in service"), reason


@pytest.mark.address
@pytest.mark.thread
def test_a_scenario_that_fails_is_the_first_on_any_nodes_and_harms_none(daemon):
    model = gammad.Model("return sqrt(random() - 1e-6)")
    with pytest.raises(ValueError) as here:
        own().moments(model, size=1e8)
    with Daemon(*SMALL) as other:
        client = gammad.connect([daemon.address, other.address])
        for call in client.moments, client.histogram, client.sample:
            with pytest.raises(ValueError) as there:
                call(model, size=10**7, seed=1, devices="cpu")
            assert str(there.value).endswith(str(here.value))
        assert other.healthy()


@pytest.mark.address
@pytest.mark.thread
def test_large_data_is_sent_once_and_a_long_run_survives_a_restart():
    model = gammad.Model(PICK, table=np.arange(2e6))
    size = 30_000_000
    with Daemon(*SMALL) as daemon, ThreadPoolExecutor() as pool:
        client = gammad.connect(daemon.address, retry_for=PATIENCE)
        client.moments(model, size=1, seed=1)
        held = daemon.metric("memory_bytes")
        assert 16e6 < held < 17e6
        client.moments(model, size=1, seed=1)
        assert daemon.metric("memory_bytes") == held
        found = pool.submit(client.quantiles, model, 0.99, size=size, seed=1)
        wait_until(lambda: daemon.metric("samples_total") > 1e5, "progress")
        daemon.kill()
        assert not found.done()
        daemon.start()
        assert found.result().values == own().quantiles(model, 0.99, size=size).values


def test_a_model_counts_against_its_tenants_memory():
    with Daemon(*SMALL, "--tenant-memory=64MiB") as daemon:
        client = gammad.connect(daemon.address, retry_for=0)
        with pytest.raises(Exception, match="memory|bytes|MiB"):
            client.moments(gammad.Model(PICK, table=np.zeros(9_000_000)), size=9)
        with pytest.raises(Exception, match="memory|bytes|MiB"):
            client.moments(gammad.Model("z = zeros(1e6)\nreturn z[0]"), size=9)
        for k in range(6):
            model = gammad.Model(PICK, table=np.full(3_000_000, 1000 * k))
            assert round(client.moments(model, size=99).mean / 1000) == k
            assert daemon.metric("memory_bytes") <= 64 << 20


@pytest.mark.address
@pytest.mark.thread
def test_a_kept_model_is_its_tenants_alone(connect, pb, tmp_path):
    (tmp_path / "tokens").write_text(f"a {'a' * 16}\nb {'b' * 16}\n")
    a, b = ([("authorization", f"Bearer {name * 16}")] for name in "ab")
    head = pb.KeepModelRequest(model={"text": PICK})
    head.model.arrays["table"].dimensions.append(3)
    pieces = [head, *(pb.KeepModelRequest(values=v) for v in ([1, 2], [3]))]
    with Daemon(*SMALL, f"--tokens={tmp_path}/tokens") as daemon:
        stock = connect(daemon)
        (kept,) = stock.KeepModel(iter(pieces), metadata=a)
        spec = {"model": {"digest": kept.digest}, "count": 99, "seed": 1}
        request = pb.MomentsRequest(spec=spec)
        expected = own().moments(gammad.Model(PICK, table=[1, 2, 3]), size=99)
        assert stock.Moments(request, metadata=a).mean == expected.mean
        refusal(grpc.StatusCode.NOT_FOUND, lambda: stock.Moments(request, metadata=b))
        for wrong in pieces[:2], pieces[1:], [head, pieces[1], pieces[1]], [head, head]:
            refusal(BAD, list, stock.KeepModel(iter(wrong), metadata=b))
        assert "table" not in daemon.log


@pytest.mark.address
def test_a_stock_client_needs_one_plain_call(stock, pb, book):
    arrays = {name: pb.ModelArray(values=DATA[name]) for name in ("lam", "shape")}
    model = {"text": BOOK, "numbers": {"limit": 5}, "arrays": arrays}
    spec = {"model": model, "count": 50_000, "seed": 1}
    reply = stock.Quantiles(pb.QuantilesRequest(spec=spec, probabilities=[0.5, 0.99]))
    expected = own().quantiles(book, [0.5, 0.99], size=50_000)
    assert list(reply.values) == list(expected.values)
    assert list(reply.shortfalls) == list(expected.shortfalls)
    assert [list(reply.lows), list(reply.highs)] == expected.intervals.T.tolist()
    assert reply.dtype == pb.DTYPE_F64
    first = next(stock.Sample(pb.SampleRequest(spec=spec | {"dtype": "DTYPE_F32"})))
    assert first.dtype == pb.DTYPE_F32
    assert np.frombuffer(first.data, "f")[0] == np.float32(own().sample(book))
    for change, words in [
        ({"shape": 2}, "model"),
        ({"result": "z"}, "returns total"),
        ({"model": {"text": "return gama(1)"}}, "line 1, column 8"),
        (
            {"model": model | {"arrays": {"lam": pb.ModelArray(dimensions=[2, 2])}}},
            "lam",
        ),
    ]:
        assert words in refusal(
            BAD, stock.Moments, pb.MomentsRequest(spec=spec | change)
        )


@pytest.mark.address
@pytest.mark.thread
@pytest.mark.parametrize("command", ["moments", "sample"])
def test_an_endless_scenario_lets_others_by_and_can_be_cancelled(tmp_path, command):
    (tmp_path / "slow").write_text(SLOW)
    options = {"model": tmp_path / "slow", "data": "n=9e8", "count": 10**6}
    if command == "sample":
        options |= {"output": tmp_path / "x.npy", "devices": "cpu"}
    with Daemon(*SMALL) as daemon:
        line = daemon.command(command, **options)
        with Client(line, env=environment(), stderr=subprocess.PIPE) as client:
            busy = daemon.cpu_ticks() + 30
            wait_until(lambda: daemon.cpu_ticks() > busy, "the model to run")
            assert daemon.moments(shape=2, count=1000)["count"] == 1000
            client.send_signal(signal.SIGINT)
            client.wait(PATIENCE)
        daemon.wait_until_idle()
        assert daemon.metric("memory_bytes") == 0


def test_a_summary_uses_all_of_64_daemons():
    model = gammad.Model(SLOW, n=3)
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        starting = [pool.submit(Daemon, *SMALL) for _ in range(64)]
        nodes = [stack.enter_context(one.result()) for one in starting]
        with gammad.connect([node.address for node in nodes]) as client:
            found = client.moments(model, size=2**26, seed=1)
        assert all(node.metric("samples_total") for node in nodes)
    assert found.mean == own().moments(model, size=2**26).mean


@pytest.mark.parametrize(
    "data",
    [
        ["lam=0.5,2,0.1", "shape=shape.npy", "limit=5"],
        ["book.csv", "limit=5"],
        ["lam=book.csv", "shape=book.csv:Shape", "limit=5"],
        ["excel.csv", "limit=5"],
    ],
)
def test_gammactl_reads_numbers_arrays_and_tables(daemon, book, tmp_path, data):
    (tmp_path / "book.py").write_bytes(b"\xef\xbb\xbf" + BOOK.encode())
    np.save(tmp_path / "shape.npy", DATA["shape"])
    table = "name,lam,Shape\na,0.5,1.5\nb,2,0.3\nc,0.1,4\n"
    (tmp_path / "book.csv").write_text(table)
    saved = "\ufeff" + table.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    (tmp_path / "excel.csv").write_text(saved)
    words = daemon.command("quantiles", model="book.py", count=9000, seed=1, json=True)
    words += ["--probabilities=0.9", *(f"--data={one}" for one in data)]
    result = run("gammactl", *words[1:], cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    expected = own().quantiles(book, [0.9], size=9000)
    found = json.loads(result.stdout)
    assert found["values"] == expected.values.tolist()
    assert found["intervals"] == expected.intervals.tolist()


def test_gammactl_writes_and_summarizes_several_results(daemon, tmp_path):
    (tmp_path / "two").write_text(text := "a = gamma(t[1, 0])\nb = -a\nreturn a, b")
    np.save(tmp_path / "t.npy", table := np.asfortranarray([[1, 2], [3, 4]]))
    spec = {"model": tmp_path / "two", "data": f"t={tmp_path}/t.npy", "seed": 1}
    expected = own().sample(gammad.Model(text, t=table), 500)
    assert np.array_equal(daemon.sample(count=500, **spec).T, [*expected.values()])
    found = daemon.moments(count=500, result="b", **spec)
    assert found["standard_error"] == pytest.approx(
        expected["b"].std(ddof=1) / 500**0.5
    )
    assert sum(daemon.json("histogram", count=500, result="a", **spec)["counts"]) > 490
    for change, words in [
        ({}, "--result"),
        ({"shape": 2}, "--data"),
        ({"data": "t=no"}, "no"),
    ]:
        result = daemon.ctl("moments", count=5, **spec | change)
        assert result.returncode == 2 and words in result.stderr


@pytest.mark.parametrize(
    "name", ["credit_risk", "excess_of_loss", "variance_gamma_option"]
)
def test_an_example_agrees_with_its_exact_result(daemon, name):
    env = environment(
        GAMMAD_SERVER=daemon.address, PYTHONPATH=gammad.__path__[0] + "/.."
    )
    script = ROOT / f"examples/models/{name}.py"
    subprocess.run([sys.executable, script], env=env, check=True, timeout=PATIENCE)

"""Devices that fail while the daemon serves, on the test drivers."""

import hashlib
import os
import random
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from harness import (
    METRICS,
    PATIENCE,
    Daemon,
    Faults,
    cuda,
    level_zero,
    refusal,
    run,
    wait_until,
)
from users import SHARED, User

SPEC = {"shape": 1.4164, "seed": 12, "count": 6_000_000}
QUICK = ["--probe-interval=0.1", METRICS]


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    return Faults(tmp_path_factory.mktemp("faults"))


@pytest.fixture(scope="module")
def two_tiles(faults):
    env = level_zero(ZE_AFFINITY_MASK="0,1") | faults.env
    with Daemon("--devices=ze", *QUICK, env=env) as started:
        started.use_every_module()
        yield started


@pytest.fixture
def pair(two_tiles, faults):
    """Two healthy tiles, which must both come back after the test's faults."""
    yield two_tiles
    faults.set("")
    wait_until(lambda: len(two_tiles.healthy()) == 2, "both tiles to return")


@pytest.mark.address
@pytest.mark.thread
@pytest.mark.parametrize("transport", ["grpc", "shm"])
def test_a_lost_tile_is_unnoticed_and_comes_back(daemon, pair, faults, transport):
    with pair.stream(transport=transport, devices="ze:0,ze:1", **SPEC) as client:
        first = client.stdout.read(8)
        faults.set("ze:1=lost")
        assert first + client.stdout.read() == daemon.sample(**SPEC).tobytes()
        assert client.wait() == 0
    assert "lost" in pair.devices()["ze:1"]["reason"]
    assert pair.metric("device_healthy", device="ze:1") == 0


def test_a_long_summary_outlives_one_of_the_tiles_that_it_names(daemon, pair, faults):
    spec = SPEC | {"count": 2**26 + 2**20}
    pair.wait_until_idle()
    faults.set("ze:1=lost")
    assert pair.figures(devices="ze:0,ze:1", **spec) == daemon.figures(**spec)
    assert pair.healthy() == ["ze:0"]


@pytest.mark.parametrize("kernel", ["histogram", "fill"])
def test_repeats_past_the_first_stride_are_caught_in_service(pair, faults, kernel):
    def caught():
        if kernel == "histogram":
            pair.ctl("histogram", devices="ze:0", **SPEC)
        else:
            run("level_zero_simulation", env=level_zero(GAMMAD_SERVER=pair.address))
        return f"gammad_{kernel} differs" in pair.devices()["ze:0"]["reason"]

    faults.set("ze:0=repeat")
    wait_until(caught, "a check past the first stride")


def test_counts_pass_32_bits(pair, faults, connect, pb):
    # Tiles that do no work count all but their checked blocks as below the bins.
    faults.set("ze:*=modelled-1")
    request = pb.HistogramRequest(spec=SPEC | {"count": 2**33}, edges=[1e9, 2e9])
    assert connect(pair).Histogram(request).below == 2**33


def test_health_follows_whether_any_device_serves(pair, faults, connect, pb):
    stock = connect(pair)
    faults.set("ze:*=lost")
    refusal(grpc.StatusCode.UNAVAILABLE, stock.Moments, pb.MomentsRequest(spec=SPEC))
    wait_until(lambda: not stock.serving(), "NOT_SERVING")
    with subprocess.Popen(
        pair.command("moments", retry_for=PATIENCE, **SPEC)
    ) as client:
        faults.set("")
    assert client.returncode == 0 and stock.serving()


def test_losing_a_device_rings_tile_is_an_error(pair, faults):
    # The example's own process sees no fault, so only the daemon can fail it.
    faults.set("ze:0=lost")
    result = run("level_zero_simulation", env=level_zero(GAMMAD_SERVER=pair.address))
    assert result.returncode == 1 and re.search(r"no (healthy )?device", result.stderr)
    assert pair.healthy() == ["ze:1"]


@pytest.mark.parametrize("kernel", ["fill", "each_fill", "reduce", "histogram"])
def test_the_first_check_of_each_kernel_catches_corruption(
    daemon, pair, faults, tmp_path, kernel
):
    np.save(tmp_path / "a.npy", np.linspace(0.1, 9, 5000))
    ask = {
        "fill": lambda on: on.sample(**SPEC | {"count": 5000}).tobytes(),
        "each_fill": lambda on: on.sample(
            shape_file=tmp_path / "a.npy", seed=1
        ).tobytes(),
        "reduce": lambda on: on.figures(**SPEC | {"count": 4096}),
        "histogram": lambda on: on.json("histogram", **SPEC | {"count": 5000})[
            "counts"
        ],
    }[kernel]
    # Longer than the interval between checks, so the next launch has one.
    pair.wait_until_idle()
    faults.set("ze:0=corrupt-all")
    expected = ask(daemon)
    # Each call is one launch, so the tile that fails has served it nothing.
    wait_until(
        lambda: (
            np.testing.assert_equal(ask(pair), expected) or len(pair.healthy()) == 1
        ),
        "ze:0's turn",
    )
    assert re.search(
        rf"ze:0 is quarantined: .*gammad_{kernel} .* suspect from 20", pair.log
    )


@pytest.mark.parametrize("transport", ["grpc", "shm"])
def test_corruption_fails_a_running_call_that_has_the_tiles_data(
    pair, faults, transport
):
    with pair.stream(transport=transport, **SPEC) as client:
        client.stdout.read(8)
        pair.wait_until_idle()
        faults.set("ze:0=corrupt-all")
        pair.ctl("moments", devices="ze:0", **SPEC)
        client.stdout.read()
        assert client.wait() == 1 and b"ze:0 served this" in client.stderr.read()


@pytest.mark.address
@pytest.mark.thread
def test_corruption_fails_a_long_summary(pair, faults):
    before = pair.metric("device_samples_total", device="ze:0")
    command = pair.command("moments", shape=2, count="1e15")
    with subprocess.Popen(command, stderr=subprocess.PIPE) as client:
        wait_until(
            lambda: pair.metric("device_samples_total", device="ze:0") > before, "work"
        )
        faults.set("ze:0=corrupt-all")
        assert (
            client.wait(PATIENCE) == 1 and b"ze:0 served this" in client.stderr.read()
        )


def test_a_tile_that_kills_its_process_at_start_leaves_the_others_up():
    env = level_zero(ZE_AFFINITY_MASK="0,1,2", GAMMAD_TEST_FAULTS="ze:1=abort")
    with Daemon(env=env) as daemon:
        assert daemon.healthy() == ["ze:0", "ze:2", "cpu:0"]
        assert (
            "ended a trial process with signal 6" in daemon.devices()["ze:1"]["reason"]
        )


def test_a_sticky_error_ends_the_daemon_and_the_client_resumes(daemon, tmp_path):
    faults = Faults(tmp_path)
    with (
        Daemon(env=cuda(CUDA_VISIBLE_DEVICES="0") | faults.env) as mortal,
        mortal.stream(**SPEC) as client,
        ThreadPoolExecutor() as pool,
    ):
        first = client.stdout.read(8)
        faults.set("cuda:0=lost")
        rest = pool.submit(client.stdout.read)
        assert mortal.process.wait(PATIENCE) == 3
        assert "only a new process can go on after this fault of cuda:0" in mortal.log
        mortal.start()
        assert mortal.healthy() == ["cpu:0"]
        assert first + rest.result() == daemon.sample(**SPEC).tobytes()


def test_200_clients_get_the_cpus_bytes_through_every_fault(daemon, tmp_path):
    faults = Faults(tmp_path)
    draw = random.Random(1)
    specs = [
        {
            "shape": draw.choice([0.3, 1.1644, 10.076]),
            "seed": i,
            "offset": draw.randrange(2**40),
            "count": draw.randrange(600_000, 1_200_000),
            "dtype": draw.choice(["f64", "f64", "f32", "bf16"]),
        }
        for i in range(200)
    ]
    limits = ["--hang-timeout=5", "--stall-timeout=3", "--memory=1GiB", METRICS]
    # Only root can make them twenty users.
    shared = os.geteuid() == 0
    limits += [SHARED] * shared
    with Daemon("--devices=ze", *limits, env=level_zero() | faults.env) as node:
        users = [User(node, 54321 + i) if shared else node for i in range(20)]
        model = node.folder / "model"
        model.write_text(text := "return gamma(2) * exp(normal())")
        model.chmod(0o644)
        # A tile tests a model's kernels at first use, so few get one. One will be lost.
        for spec in specs[:180:30]:
            spec |= {"shape": None, "model": model, "devices": "ze:0,ze:2"}
        clients = [
            users[i % 20].stream(
                transport=draw.choice(["grpc", "shm", "auto"]),
                batch=draw.choice([0, 999, 100_000]),
                retry_for=PATIENCE,
                **spec,
            )
            for i, spec in enumerate(specs[:190])
        ]
        # These are to be cancelled.
        endless = {"shape": 2, "count": 10**12, "retry_for": PATIENCE}
        clients += [user.stream(transport="shm", **endless) for user in users[:10]]
        digests = [hashlib.sha256() for _ in clients]

        def read(which, size=-1):
            with ThreadPoolExecutor(len(which)) as pool:
                list(
                    pool.map(
                        lambda i: digests[i].update(clients[i].stdout.read(size)), which
                    )
                )

        def endless_ids():
            running = node.json("calls")["calls"]
            ids = [row["id"] for row in running if row["count"] == endless["count"]]
            return len(ids) == 10 and ids

        try:
            wait_until(
                lambda: node.metric("requests_total", method="ListDevices") >= 200,
                "all",
            )
            assert len(node.json("usage")["tenants"]) == (21 if shared else 1)
            for request in wait_until(endless_ids, "the endless requests"):
                assert (
                    subprocess.run([*node.command("cancel"), request]).returncode == 0
                )
            read(range(190, 200))
            assert [client.wait() for client in clients[190:]] == [3] * 10
            assert all(b"was cancelled" in c.stderr.read() for c in clients[190:])

            faults.set("ze:2=lost,ze:5=hang,ze:9=lost")
            read(range(0, 200, 2), 8)
            for client in clients[180:]:
                client.kill()
            read(range(50))
            node.moments(shape=2, count=2**26)
            assert (
                len(node.healthy()) == 9 and "hung" in node.devices()["ze:5"]["reason"]
            )
            node.kill()
            faults.set("")
            node.start()
            read(range(50, 180))
            statuses = [client.wait() for client in clients[:180]]
            assert statuses == [0] * 180, [c.stderr.read() for c in clients[:180]]

            faults.set("ze:7=corrupt-all")
            node.ctl("moments", shape=2, count=2**26)
            assert "differs from the CPU's" in node.devices()["ze:7"]["reason"]
            wait_until(
                lambda: node.metric("memory_bytes") == 0, "all memory to be freed"
            )
        finally:
            for client in clients:
                client.__exit__(None, None, None)
    (model := tmp_path / "model").write_text(text)
    for spec, digest in zip(specs[:180], digests, strict=False):
        here = {"model": model, "devices": None} if "model" in spec else {}
        expected = daemon.sample(**spec | here)
        assert digest.digest() == hashlib.sha256(expected).digest(), spec

"""The unchanged daemon on the test drivers. None of this is hardware."""

import numpy as np
import pytest
from harness import Daemon, cuda, hip, level_zero, run

TILES = [f"ze:{i}" for i in range(12)]
SPECS = [
    {"shape": 1.1644, "count": 3_500_000},
    {"shape": 0.999, "rate": 3, "count": 200_001, "offset": 2**32 - 100_000},
    {"shape": 1, "count": 700_000, "dtype": "f32"},
    {"shape": 0.01, "count": 100_000, "dtype": "f16", "log": True},
    {"shape": 1e12, "scale": 1e-100, "count": 100_000, "stream": 2**63},
    {"shape": 0.3, "count": 1_200_000, "dtype": "bf16"},
]


def assert_same_as(cpu, daemon, devices=None):
    for spec in SPECS:
        spec = spec | {"seed": 9}
        samples = daemon.sample(devices=devices, **spec)
        assert samples.tobytes() == cpu.sample(**spec).tobytes(), spec
        assert daemon.figures(devices=devices, **spec) == cpu.figures(**spec), spec


@pytest.fixture(scope="module")
def node():
    with Daemon(env=level_zero()) as started:
        yield started


def test_twelve_tiles_pass_with_native_conversions(node):
    assert node.healthy() == [*TILES, "cpu:0"]
    assert {node.devices()[tile]["conversions"] for tile in TILES} == {"native"}
    assert node.json("devices")["degraded"] is False


@pytest.mark.parametrize("tiles", [1, 5, 12])
def test_any_number_of_tiles_gives_the_cpus_bits(daemon, node, tiles):
    assert_same_as(daemon, node, ",".join(TILES[:tiles]))


def test_auto_splits_a_request_over_every_tile(node, connect, pb):
    request = pb.SampleRequest(spec={"shape": 2, "count": 30 * 2**17})
    assert {batch.device for batch in connect(node).Sample(request)} == set(TILES)
    assert set(node.moments(shape=2, count=26 * 2**21)["devices"]) == set(TILES)


@pytest.mark.parametrize(
    "hierarchy, mask, expected",
    [
        ("FLAT", None, range(12)),
        ("COMPOSITE", None, range(12)),
        ("COMBINED", None, range(12)),
        ("FLAT", "3,8", [3, 8]),
        ("COMBINED", "0,11", [0, 11]),
        ("COMPOSITE", "1,4.1", [2, 3, 9]),
    ],
)
def test_every_tile_is_found_exactly_once(node, hierarchy, mask, expected):
    # The devices fail at once here, since only finding them is at stake.
    env = level_zero(ZE_FLAT_DEVICE_HIERARCHY=hierarchy)
    env |= {"GAMMAD_TEST_FAULTS": "ze:*=no-memory"}
    with Daemon(env=env | ({"ZE_AFFINITY_MASK": mask} if mask else {})) as found:
        uuids = [d["uuid"] for d in found.devices().values() if d["backend"] == "ze"]
    physical = node.devices()
    assert uuids == [physical[TILES[i]]["uuid"] for i in expected]
    assert len(set(uuids)) == len(uuids)


def test_a_sub_device_serves(daemon):
    env = level_zero(ZE_FLAT_DEVICE_HIERARCHY="COMPOSITE", ZE_AFFINITY_MASK="2")
    with Daemon("--devices", "ze:1", env=env) as tile:
        assert tile.healthy() == ["ze:1"]
        assert_same_as(daemon, tile)


def test_a_mask_that_hides_every_tile_is_named(tmp_path):
    result = run(
        "gammad",
        "--devices=ze",
        "--listen=unix:socket",
        env=level_zero(ZE_AFFINITY_MASK="0.1"),
        cwd=tmp_path,
    )
    assert result.returncode == 3 and 'ZE_AFFINITY_MASK is "0.1"' in result.stderr


def test_faulty_tiles_are_quarantined_with_their_reason(daemon):
    reasons = {
        "no-f64": "it has no f64",
        "corrupt": "wrong samples for the known answer",
        "corrupt-reduce": "wrong moments for the known answer",
        "corrupt-merge": "wrong moments for the known answer",
        "repeat": "differs from the CPU's (the grid stride is",
        "no-memory": "out of device memory",
        "lost": "lost",
    }
    faults = [*reasons, "no-bf16", "bad-bf16"]
    env = level_zero(
        GAMMAD_TEST_FAULTS=",".join(f"ze:{i}={f}" for i, f in enumerate(faults)),
        ZE_AFFINITY_MASK=",".join(map(str, range(len(faults)))),
    )
    with Daemon(env=env) as degraded:
        devices = degraded.devices()
        for tile, reason in zip(TILES, reasons.values(), strict=False):
            assert devices[tile]["state"] == "quarantined"
            assert reason in devices[tile]["reason"]
        assert degraded.healthy() == ["ze:7", "ze:8", "cpu:0"]
        assert devices["ze:7"]["conversions"] == "software"
        assert devices["ze:8"]["conversions"] == "software"
        assert "degraded" in degraded.ctl("devices").stdout
        refused = degraded.ctl("moments", shape=1, count=1, devices="ze:0")
        assert refused.returncode == 3 and "it has no f64" in refused.stderr
        assert_same_as(daemon, degraded)


def test_cuda_gives_the_cpus_bits_with_either_module(daemon):
    with Daemon(env=cuda(GAMMAD_TEST_FAULTS="cuda:1=no-bf16")) as gpus:
        devices = gpus.devices()
        assert devices["cuda:0"]["conversions"] == "native"
        assert devices["cuda:1"]["conversions"] == "software"
        assert_same_as(daemon, gpus)
        with Daemon(env=cuda(CUDA_VISIBLE_DEVICES="1")) as masked:
            assert masked.healthy() == ["cuda:0", "cpu:0"]
            assert masked.devices()["cuda:0"]["uuid"] == devices["cuda:1"]["uuid"]
    with Daemon(env=cuda(CUDA_VISIBLE_DEVICES="")) as hidden:
        assert list(hidden.devices()) == ["cpu:0"]


def test_auto_falls_back_to_the_cpu_and_a_named_backend_does_not(tmp_path):
    env = cuda(GAMMAD_TEST_FAULTS="cuda:0=repeat,cuda:1=corrupt")
    with Daemon(env=env) as degraded:
        assert degraded.json("devices")["degraded"] is True
        assert degraded.moments(shape=2, count=10)["devices"] == ["cpu:0"]
    named = run("gammad", "--devices=cuda", "--listen=unix:s", env=env, cwd=tmp_path)
    assert named.returncode == 3 and "cuda, which has no healthy" in named.stderr


def test_a_pool_of_mixed_vendors_gives_the_cpus_bits(daemon, connect, pb):
    env = level_zero(ZE_AFFINITY_MASK="0,1") | {"ROCR_VISIBLE_DEVICES": 1}
    env["LD_LIBRARY_PATH"] = ":".join(str(v()["LD_LIBRARY_PATH"]) for v in (cuda, hip))
    with Daemon("--devices", "ze,cuda,hip,cpu", env=env) as mixed:
        spec = {"shape": 0.5, "seed": 1, "count": 24 * 2**17}
        batches = list(connect(mixed).Sample(pb.SampleRequest(spec=spec)))
        assert {batch.device for batch in batches} == set(mixed.healthy())
        assert len(mixed.healthy()) == 6
        samples = np.frombuffer(b"".join(batch.data for batch in batches))
        assert np.array_equal(samples, daemon.sample(**spec))
        assert_same_as(daemon, mixed)

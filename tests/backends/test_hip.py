"""What is AMD's own, on the stand-in. None of this is hardware."""

import contextlib
import os
import re
from pathlib import Path

import numpy as np
import pytest
from harness import Daemon, Faults, hip, run

SPEC = {"shape": 0.7, "seed": 3, "count": 20_000, "dtype": "bf16"}
# The devices then fail at once, where only finding them is at stake.
NO_WORK = {"GAMMAD_TEST_FAULTS": "hip:*=no-memory"}


def test_both_architectures_serve_the_cpus_bits(daemon):
    with Daemon(env=hip(GAMMAD_TEST_HIP_VERSION=60032830)) as gpus:
        assert gpus.healthy() == ["hip:0", "hip:1", "cpu:0"]
        for name in "hip:0", "hip:1":
            assert np.array_equal(
                gpus.sample(devices=name, **SPEC), daemon.sample(**SPEC)
            )
            assert gpus.figures(devices=name, **SPEC) == daemon.figures(**SPEC)
        device = gpus.devices()["hip:1"]
        assert (device["driver"], device["conversions"]) == ("HIP 6.0", "native")
        assert device["pci_address"] == "0001:c1:00.0"


@pytest.mark.parametrize(
    "masks, expected",
    [
        ({"ROCR_VISIBLE_DEVICES": "1"}, [1]),
        ({"HIP_VISIBLE_DEVICES": "1,0"}, [1, 0]),
        ({"ROCR_VISIBLE_DEVICES": "1,0", "HIP_VISIBLE_DEVICES": "1"}, [0]),
        ({"ROCR_VISIBLE_DEVICES": ""}, []),
    ],
)
def test_only_the_visible_gpus_are_found(masks, expected):
    with Daemon(env=hip(**masks, **NO_WORK)) as found:
        uuids = [d["uuid"] for d in found.devices().values() if d["backend"] == "hip"]
    assert [int(bytes.fromhex(uuid)[-2:]) for uuid in uuids] == expected


def test_a_gpu_that_is_wrong_or_of_another_kind_does_not_serve():
    with Daemon(env=hip(GAMMAD_TEST_FAULTS="hip:0=corrupt,hip:1=radeon")) as degraded:
        assert degraded.healthy() == ["cpu:0"]
        wrong, radeon = (degraded.devices()[f"hip:{i}"]["reason"] for i in range(2))
        assert "wrong samples for the known answer" in wrong
        assert (
            "it is a gfx1100, and this build has kernels for gfx90a, gfx942" in radeon
        )
        assert degraded.moments(shape=2, count=10)["devices"] == ["cpu:0"]


def test_a_runtime_that_is_too_old_is_named_with_its_remedy():
    with Daemon(env=hip(GAMMAD_TEST_HIP_VERSION=50731921)) as old:
        assert old.healthy() == ["cpu:0"]
        assert "runtime is HIP 5.7, and gammad needs ROCm 6" in old.log


def test_the_runtime_is_found_under_rocm_path(tmp_path):
    (tmp_path / "lib").mkdir()
    runtime = hip()["LD_LIBRARY_PATH"] / "libamdhip64.so"
    (tmp_path / "lib/libamdhip64.so.6").symlink_to(runtime)
    with Daemon(env={"ROCM_PATH": tmp_path} | NO_WORK) as found:
        assert "hip:0" in found.devices()


@pytest.mark.parametrize(
    "version, said",
    [(60140091, "use ROCm 6.2 or later"), (70051831, "PASSED  ] 1 test")],
)
def test_rings_in_device_memory_follow_the_runtimes_version(version, said):
    """Before 6.2 there are none, and before 7.1 an import takes another argument."""
    env = hip(GAMMAD_TEST_HIP_VERSION=version, HIP_VISIBLE_DEVICES=0)
    with Daemon("--devices=hip,cpu", env=env) as gpu:
        env |= {"GAMMAD_SERVER": gpu.address}
        result = run("gammad_delivery", "--gtest_filter=*AnElementEquals*/hip", env=env)
        assert said in result.stdout, result.stdout + result.stderr
        assert "hip:0" in gpu.healthy()


def test_a_gpu_that_goes_wrong_in_service_is_caught_before_it_delivers(
    daemon, tmp_path
):
    faults, expected = Faults(tmp_path), daemon.sample(**SPEC)
    with Daemon(env=hip(HIP_VISIBLE_DEVICES=0) | faults.env) as gpu:
        assert np.array_equal(gpu.sample(devices="hip:0", **SPEC), expected)
        # Longer than the interval between checks, so the next launch has one.
        gpu.wait_until_idle()
        faults.set("hip:0=corrupt-all")
        assert np.array_equal(gpu.sample(**SPEC), expected)
        assert re.search("hip:0 is quarantined: .*gammad_fill differs", gpu.log)


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
def test_a_gpus_threads_stay_on_its_numa_node(tmp_path):
    nodes = (Path(__file__).parents[1] / "pool/two_nodes.xml").read_text()
    (tmp_path / "nodes.xml").write_text(nodes.replace(":18:", ":c1:"))
    told = {"HWLOC_XMLFILE": tmp_path / "nodes.xml", "HWLOC_THISSYSTEM": 1}
    with Daemon(env=hip(**told)) as gpus:
        threads = Path(f"/proc/{gpus.process.pid}/task")
        masks = {"hip:0": set(), "hip:1": set()}
        for thread in threads.iterdir():
            with contextlib.suppress(OSError):  # gRPC's threads come and go.
                name = (thread / "comm").read_text().strip()
                masks.get(name, set()).update(os.sched_getaffinity(int(thread.name)))
    assert masks == {"hip:0": {0}, "hip:1": {1}}

"""What is AMD's own, on the stand-in. None of this is hardware."""

import numpy as np
import pytest
from harness import Daemon, hip, run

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

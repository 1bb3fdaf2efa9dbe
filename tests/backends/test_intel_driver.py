"""Intel's real driver, recording commands for twelve tiles that do not exist."""

import subprocess

from harness import BUILD, PATIENCE, Daemon, built, environment

SIMULATED = {
    "NEOReadDebugKeys": 1,
    # Writes the commands to files. Other values look for a simulator.
    "SetCommandStreamReceiver": 1,
    "ProductFamilyOverride": "pvc",
    "HardwareInfoOverride": "4x14x8",
    "CreateMultipleRootDevices": 6,
    "CreateMultipleSubDevices": 2,
    "ZE_ENABLE_VALIDATION_LAYER": 1,
    "ZE_ENABLE_PARAMETER_VALIDATION": 1,
}


def test_module_builds_on_twelve_tiles_whose_kernels_do_not_run():
    built("modules/gamma.fill.native.spv", "Level Zero backend")
    with Daemon(env=SIMULATED | {"NEO_CACHE_PERSISTENT": 0}) as daemon:
        tiles = [d for d in daemon.devices().values() if d["backend"] == "ze"]
        assert len(tiles) == 12
        # Only a module that built and launched gets as far as a wrong answer.
        for tile in tiles:
            assert tile["state"] == "quarantined"
            assert "wrong samples for the known answer" in tile["reason"]
        assert daemon.log.count("native conversions failed: wrong samples") == 12
        assert daemon.json("devices")["degraded"] is True
        assert daemon.moments(shape=2, count=1000)["devices"] == ["cpu:0"]


def test_the_driver_takes_the_null_pointers_of_a_fill_on_the_callers_list(tmp_path):
    built("modules/gamma.fill.native.spv", "Level Zero backend")
    result = subprocess.run(
        [BUILD / "bin/gammad_in_process", "--gtest_filter=*FillsAnySpec/ze"],
        env=environment(**SIMULATED),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert "failed its self-test: wrong samples for the known answer" in result.stdout

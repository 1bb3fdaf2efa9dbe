"""The conformance suite on each test driver. CTest runs it on the CPU."""

import pytest
from harness import cuda, level_zero, run


@pytest.mark.parametrize("device, env", [("ze:0", level_zero), ("cuda:0", cuda)])
def test_backend_conforms(device, env):
    result = run("gammad_conformance", env=env(GAMMAD_CONFORMANCE_DEVICES=device))
    assert result.returncode == 0, result.stdout + result.stderr
    assert "SKIPPED" not in result.stdout
    for module in ("native", "software"):
        assert f"{device.replace(':', '')}_{module}" in result.stdout


def test_suite_fails_a_wrong_device():
    env = level_zero(
        GAMMAD_CONFORMANCE_DEVICES="ze:0", GAMMAD_TEST_FAULTS="ze:0=repeat"
    )
    result = run("gammad_conformance", "--gtest_filter=*LargestLaunch*native", env=env)
    assert result.returncode == 1 and "differs" in result.stdout

"""The conformance and delivery suites, on each test driver."""

import pytest
from harness import Daemon, cuda, hip, level_zero, run


@pytest.mark.parametrize(
    "device, env",
    [
        ("ze:0", level_zero),
        ("cuda:0", cuda),
        ("hip:0", hip),
        pytest.param("hip:1", hip, marks=pytest.mark.extended),
    ],
)
def test_backend_conforms(device, env):
    result = run("gammad_conformance", env=env(GAMMAD_CONFORMANCE_DEVICES=device))
    assert result.returncode == 0, result.stdout + result.stderr
    assert "SKIPPED" not in result.stdout
    for module in ("native", "software"):
        assert f"{device.replace(':', '')}_{module}" in result.stdout


def test_cuda_conforms_with_the_grids_of_an_h100():
    env = cuda(
        GAMMAD_CONFORMANCE_DEVICES="cuda:0",
        GAMMAD_TEST_FAULTS="cuda:0=multiprocessors-132",
    )
    cases = "SelfTest/*native:*LargestLaunch/*native"
    result = run("gammad_conformance", f"--gtest_filter=*{cases}", env=env)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[  PASSED  ] 2 tests" in result.stdout


def test_suite_fails_a_wrong_device():
    env = level_zero(
        GAMMAD_CONFORMANCE_DEVICES="ze:0", GAMMAD_TEST_FAULTS="ze:0=repeat"
    )
    result = run("gammad_conformance", "--gtest_filter=*LargestLaunch*native", env=env)
    assert result.returncode == 1 and "differs" in result.stdout


@pytest.mark.parametrize(
    "backend, env",
    [
        pytest.param("cpu", dict, marks=[pytest.mark.address, pytest.mark.thread]),
        pytest.param(
            "ze",
            lambda: level_zero(ZE_AFFINITY_MASK="2,3,7"),
            marks=pytest.mark.thread,
        ),
        ("cuda", lambda: cuda(CUDA_VISIBLE_DEVICES="1")),
        ("hip", lambda: hip(HIP_VISIBLE_DEVICES="1")),
    ],
)
def test_every_transport_delivers_the_cpus_bytes(backend, env):
    # This budget makes the rings small, so that they wrap round.
    with Daemon("--memory=32MiB", f"--devices={backend},cpu", env=env()) as daemon:
        result = run("gammad_delivery", env=env() | {"GAMMAD_SERVER": daemon.address})
        assert result.returncode == 0, result.stdout + result.stderr
        assert "/shm" in result.stdout
        assert backend == "cpu" or f"/{backend}" in result.stdout

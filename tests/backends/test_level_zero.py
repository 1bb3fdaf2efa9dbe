"""Ways in which Intel's driver and loader differ by version and setting.

The test driver imitates each from their source. None of this is hardware.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from harness import (
    METRICS,
    PATIENCE,
    Daemon,
    Faults,
    events,
    flags,
    level_zero,
    run,
    wait_until,
)

SPEC = {"shape": 2, "seed": 1, "count": 3_000_000}


def tile(**extra):
    return level_zero(ZE_AFFINITY_MASK="0", **extra)


def simulate(node, **extra):
    """Runs the example, which takes its samples from a ring in device memory."""
    return run("level_zero_simulation", env=tile(GAMMAD_SERVER=node.address, **extra))


@pytest.fixture
def log(tmp_path):
    return tmp_path / "events"


@pytest.mark.parametrize("fault", ["full", "full-at-submission"])
def test_a_ring_that_finds_the_gpu_full_spoils_no_later_work(
    daemon, tmp_path, log, fault
):
    faults = Faults(tmp_path)
    env = tile(GAMMAD_TEST_COUNTERS=log) | faults.env
    with Daemon("--devices=ze", METRICS, env=env) as node, ThreadPoolExecutor() as pool:
        faults.set(f"ze:0={fault}")
        simulation = pool.submit(simulate, node)
        # The client tries again and again, so each queue is refused twice.
        wait_until(
            lambda: node.metric("requests_total", status="RESOURCE_EXHAUSTED") >= 4,
            "refusals",
        )
        assert node.figures(**SPEC) == daemon.figures(**SPEC)
        faults.set("")
        assert simulation.result().returncode == 0
        assert "quarantined" not in node.log
    assert bool(events(log, "refused")) == (fault == "full-at-submission")


def test_rings_are_pinned_when_the_loader_wraps_handles(daemon, log):
    env = tile(ZE_ENABLE_LOADER_INTERCEPT=1, GAMMAD_TEST_COUNTERS=log)
    with Daemon("--devices=ze", env=env) as node:
        # By each queue's self-test, in the trial process and in the daemon.
        assert len(events(log, "register")) == 4
        samples = node.sample(transport="shm", **SPEC)
        assert samples.tobytes() == daemon.sample(**SPEC).tobytes()
        assert len(events(log, "register")) == 5


def test_no_copy_is_large_enough_for_the_driver_to_split(daemon, log):
    with Daemon("--devices=ze", env=tile(GAMMAD_TEST_COUNTERS=log)) as node:
        samples = node.sample(transport="shm", batch=2**20, **SPEC)
    assert samples.tobytes() == daemon.sample(**SPEC).tobytes()
    assert 2 << 20 < max(amount for _, amount, _ in events(log, "to-host")) < 4 << 20


def test_copies_can_keep_off_the_copy_engine(daemon, log):
    env = tile(GAMMAD_TEST_COUNTERS=log)
    with Daemon("--devices=ze", "--copy-on-compute", env=env) as node:
        assert np.array_equal(node.sample(**SPEC), daemon.sample(**SPEC))
    # Otherwise there is one for each queue: two in the trial, and two in the daemon.
    assert len(events(log, "compute-list")) > 4


def test_a_divided_tile_is_used_whole(daemon, log):
    env = tile(ZEX_NUMBER_OF_CCS="0:4", GAMMAD_TEST_COUNTERS=log)
    with Daemon("--devices=ze", env=env) as node:
        assert node.figures(**SPEC) == daemon.figures(**SPEC)
    engines = sorted(index for _, index in events(log, "compute-list"))
    # Two queues for each, in the trial process and in the daemon.
    assert engines == sorted([0, 1, 2, 3] * 4)


@pytest.mark.parametrize("fault", ["", "ze:0=closes-import", "ze:0=leaks-export"])
def test_each_descriptor_of_a_device_ring_is_closed_once(fault):
    with Daemon("--devices=ze", METRICS, env=tile(GAMMAD_TEST_FAULTS=fault)) as node:

        def memory_files():
            descriptors = Path(f"/proc/{node.process.pid}/fd").iterdir()
            return sum("memfd:" in str(fd.resolve()) for fd in descriptors)

        before = memory_files()
        for _ in range(2):
            result = simulate(node, GAMMAD_TEST_FAULTS=fault)
            assert result.returncode == 0, result.stderr
        wait_until(lambda: memory_files() == before, "the rings' memory to go")


@pytest.mark.parametrize("exits", [False, True])
def test_a_tile_that_stays_lost_can_end_the_daemon_after_its_calls(
    daemon, tmp_path, exits
):
    faults = Faults(tmp_path)
    env = level_zero(ZE_AFFINITY_MASK="0,1") | faults.env
    options = flags(
        devices="ze", probe_interval=0.1, grace=PATIENCE, exit_if_lost=exits
    )
    with (
        Daemon(*options, env=env) as node,
        node.stream(devices="ze:0", retry_for=0, **SPEC) as client,
    ):
        first = client.stdout.read(8)
        faults.set("ze:1=lost-for-good")
        node.ctl("moments", devices="ze:1", **SPEC)
        faults.set("")
        wait_until(lambda: node.log.count("ze:1 is quarantined") >= 2, "a second test")
        assert first + client.stdout.read() == daemon.sample(**SPEC).tobytes()
        assert client.wait() == 0
        if exits:
            assert node.process.wait(PATIENCE) == 3
            node.start()
        assert node.healthy() == ["ze:0", "ze:1"][: 1 + exits]

"""When modules are compiled, loaded and tested, as the test drivers count it."""

import collections

import numpy as np
import pytest
from harness import Daemon, Faults, cuda, events, level_zero, wait_until

SPEC = {"shape": 2, "seed": 1, "count": 5000}


def compiled(path):
    return collections.Counter(kernel for *_, kernel in events(path, "compile"))


def test_twelve_tiles_compile_each_module_once_when_it_is_first_needed(
    daemon, tmp_path
):
    log = tmp_path / "events"
    with Daemon("--devices=ze", env=level_zero(GAMMAD_TEST_COUNTERS=log)) as node:
        # The trial process counts here too.
        assert len(node.healthy()) == 12
        assert compiled(log) == {"gammad_fill": 1, "gammad_merge": 1}
        assert len(events(log, "module")) == 2 * 12 * 2

        spec = SPEC | {"count": 26 * 2**21}
        counted = node.json("histogram", **spec)
        assert counted["counts"] == daemon.json("histogram", **spec)["counts"]
        assert len(counted["devices"]) == 12
        assert compiled(log)["gammad_histogram"] == 1
        assert "gammad_each_fill" not in compiled(log)


def test_each_kind_of_tile_has_its_own_binaries(tmp_path):
    log = tmp_path / "events"
    env = level_zero(
        ZE_AFFINITY_MASK="0,1,2,3",
        GAMMAD_TEST_FAULTS="ze:1=no-bf16,ze:3=no-bf16",
        GAMMAD_TEST_COUNTERS=log,
    )
    with Daemon("--devices=ze", env=env) as node:
        conversions = [tile["conversions"] for tile in node.devices().values()]
        assert conversions == ["native", "software"] * 2
    assert compiled(log) == {"gammad_fill": 2, "gammad_merge": 2}


@pytest.mark.parametrize(
    "fault, what",
    [("corrupt-histogram", "counts"), ("corrupt-each", "per-element samples")],
)
@pytest.mark.parametrize("device", ["ze:0", "cuda:0"])
def test_a_module_that_fails_at_first_use_serves_nothing_until_it_passes(
    daemon, tmp_path, device, fault, what
):
    np.save(tmp_path / "a.npy", np.linspace(0.1, 9, 5000))

    def ask(on):
        if fault == "corrupt-histogram":
            return on.json("histogram", **SPEC)["counts"]
        return on.sample(shape_file=tmp_path / "a.npy", seed=1).tobytes()

    faults = Faults(tmp_path)
    faults.set(f"{device}={fault}")
    env = (
        level_zero(ZE_AFFINITY_MASK="0")
        if device == "ze:0"
        else cuda(CUDA_VISIBLE_DEVICES="0")
    )
    with Daemon("--probe-interval=0.1", env=env | faults.env) as node:
        assert node.healthy() == [device, "cpu:0"]
        assert ask(node) == ask(daemon)
        reason = f"{device} is quarantined: wrong {what} for the known answer"
        # It would pass the test that it took at the start.
        wait_until(lambda: node.log.count(reason) >= 2, "a second test")
        assert "serves again" not in node.log
        faults.set("")
        wait_until(lambda: device in node.healthy(), "the device to return")
        assert ask(node) == ask(daemon) and device in node.healthy()


def test_a_module_that_would_kill_the_daemon_kills_only_a_trial(daemon):
    env = level_zero(ZE_AFFINITY_MASK="0,1", GAMMAD_TEST_FAULTS="ze:*=abort-histogram")
    with Daemon("--probe-interval=0.1", env=env) as node:
        counted = node.json("histogram", **SPEC)
        assert counted["counts"] == daemon.json("histogram", **SPEC)["counts"]
        reason = "ze:1 is quarantined: its self-test ended a trial process"
        wait_until(lambda: node.log.count(reason) >= 2, "a second trial")
        assert node.healthy() == ["cpu:0"]


@pytest.mark.parametrize("fault, status", [("corrupt-histogram", 0), ("corrupt", 1)])
def test_a_failed_first_use_fails_other_calls_only_if_their_modules_fail_too(
    tmp_path, fault, status
):
    faults = Faults(tmp_path)
    with (
        Daemon(env=level_zero(ZE_AFFINITY_MASK="0") | faults.env) as node,
        node.stream(transport="grpc", **SPEC | {"count": 6_000_000}) as client,
    ):
        client.stdout.read(8)
        node.wait_until_idle()
        faults.set(f"ze:0={fault}")
        assert node.json("histogram", **SPEC)["devices"] == ["cpu:0"]
        client.stdout.read()
        assert client.wait() == status

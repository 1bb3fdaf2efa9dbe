"""What crosses between a device and the host, as the test drivers count it."""

import collections
import re

import numpy as np
import pytest
from harness import METRICS, Daemon, cuda, level_zero, run

BLOCK_BYTES = 2048 * 8


class Node:
    """A daemon on one test GPU, and what its driver has been asked to do."""

    def __init__(self, daemon, path, env, example):
        self.daemon, self.env, self.example = daemon, env, example
        self._path, self._seen, self._checks = path, 0, 0

    def take(self):
        """The amounts of each event since the last look, and the self-checks."""
        self.daemon.wait_until_idle()  # A kernel that falls idle has a last check.
        lines = self._path.read_text().splitlines()
        new, self._seen = lines[self._seen :], len(lines)
        amounts = collections.defaultdict(list)
        for line in new:
            assert "pageable" not in line
            _, event, amount, *_ = line.split()
            amounts[event].append(int(amount))
        before, self._checks = self._checks, self.daemon.metric("device_checks_total")
        return amounts, self._checks - before


@pytest.fixture(scope="module", params=["level_zero", "cuda"])
def node(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("driver") / "events"
    if request.param == "cuda":
        env = cuda(CUDA_VISIBLE_DEVICES="1")
    else:
        env = level_zero(ZE_FLAT_DEVICE_HIERARCHY="COMPOSITE", ZE_AFFINITY_MASK="2.1")
    with Daemon(METRICS, env=env | {"GAMMAD_TEST_COUNTERS": path}) as daemon:
        daemon.use_every_module()
        yield Node(daemon, path, env, f"{request.param}_simulation")


def test_moments_move_no_samples_and_nothing_is_made_again(node):
    node.take()
    node.daemon.moments(shape=2, count="1e7")
    seen, checks = node.take()
    assert set(seen) == {"launch", "to-host"}
    # A check brings up to 256 summaries of blocks.
    others = [amount for amount in seen["to-host"] if amount != 80]
    assert len(others) <= checks and max(others, default=0) <= 256 * 80
    assert len(seen["to-host"]) < 100


def test_a_histogram_moves_only_counts(node):
    node.take()
    node.daemon.json("histogram", shape=2, count="1e7", bins=10)
    seen, _ = node.take()
    assert set(seen) == {"launch", "to-host", "to-device"}
    assert set(seen["to-host"]) <= {12 * 4, 2 * 12 * 4} and len(seen["to-host"]) < 100


@pytest.mark.parametrize("transport", ["grpc", "shm"])
def test_a_batch_crosses_to_pinned_memory_once(node, transport):
    node.take()
    node.daemon.sample(shape=2, count="3e6", transport=transport)
    seen, checks = node.take()
    assert set(seen) <= {"launch", "to-host", "alloc-host", "register", "unregister"}
    assert 0 <= sum(seen["to-host"]) - 8 * 3 * 10**6 <= checks * BLOCK_BYTES


def test_the_example_gets_the_cpus_samples_and_they_never_cross(daemon, node):
    node.take()
    result = run(node.example, env=node.env | {"GAMMAD_SERVER": node.daemon.address})
    assert result.returncode == 0, result.stderr
    seen, checks = node.take()
    # Level Zero first tries what the driver does with a page's descriptor.
    assert len([size for size in seen["export"] if size > 2 << 20]) == 1
    assert len(seen["to-host"]) == checks and max(seen["to-host"]) <= BLOCK_BYTES

    steps = daemon.sample(shape=0.5, rate=4, seed=42, count=100 << 16).reshape(100, -1)
    clocks = np.cumsum(steps, axis=0)[-1]
    printed = float(re.search(r"clock is (\S+),", result.stdout)[1])
    assert printed == np.cumsum(clocks)[-1] / clocks.size


def test_a_device_that_the_daemon_lacks_is_named(daemon, node):
    result = run(node.example, env=node.env | {"GAMMAD_SERVER": daemon.address})
    assert result.returncode == 1 and "no device with the UUID" in result.stderr

"""Shared memory, through gammactl and through a client that knows only the protocol."""

import mmap
import os
import queue
import signal
import socket
import subprocess
from contextlib import ExitStack
from functools import partial

import grpc
import numpy as np
import pytest
from harness import METRICS, Daemon, environment, refusal, wait_until

pytestmark = [pytest.mark.address, pytest.mark.thread]

SPEC = {"shape": 0.9, "seed": 8, "count": 3_000_001}
INVALID = grpc.StatusCode.INVALID_ARGUMENT


def rings(daemon):
    return daemon.metric("requests_total", method="OpenRing", status="OK")


def test_auto_takes_shared_memory_for_all_but_small_requests(daemon):
    expected = daemon.sample(transport="grpc", **SPEC)
    before = rings(daemon)
    assert np.array_equal(daemon.sample(**SPEC | {"count": 999}), expected[:999])
    assert rings(daemon) == before
    assert np.array_equal(daemon.sample(**SPEC), expected)
    assert rings(daemon) == before + 1


def test_a_loopback_client_gets_shared_memory_too(daemon):
    with Daemon("--devices=cpu", METRICS, listen="127.0.0.1:0") as tcp:
        assert np.array_equal(tcp.sample(**SPEC), daemon.sample(**SPEC))
        assert rings(tcp) == 1


def test_auto_falls_back_where_a_ring_does_not_fit(daemon):
    with Daemon("--devices=cpu", "--memory=32MiB", METRICS) as small:
        spec = SPEC | {"count": 5_000_000, "batch": 5_000_000}
        assert np.array_equal(small.sample(**spec), daemon.sample(**spec))
        assert rings(small) == 0
        refused = small.ctl("sample", transport="shm", output="-", **spec)
        assert refused.returncode == 2 and "a smaller batch" in refused.stderr


def test_auto_falls_back_where_the_descriptor_socket_is_out_of_reach(daemon, tmp_path):
    apart = ["unshare", "--user", "--map-root-user", "--net"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode != 0:
        pytest.skip("this process may not make a network namespace")
    with Daemon("--devices=cpu", METRICS) as other:

        def sample(**options):
            command = other.command("sample", output=tmp_path / "x.npy", **options)
            return subprocess.run(
                [*apart, *command], env=environment(), capture_output=True, text=True
            )

        assert sample(**SPEC).returncode == 0 and rings(other) == 1
        (other.folder / "socket.fd").unlink()
        assert sample(**SPEC).returncode == 0 and rings(other) == 1
        assert np.array_equal(np.load(tmp_path / "x.npy"), daemon.sample(**SPEC))
        refused = sample(transport="shm", **SPEC)
        assert refused.returncode == 3 and "another node" in refused.stderr


class Ring:
    def __init__(self, daemon, stock, pb, **setup):
        self.pb = pb
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.connect(f"{daemon.folder}/socket.fd")
        self.lease = self.socket.recv(100).removeprefix(b"gammad1\n")
        self.requests = queue.SimpleQueue()
        self.requests.put(pb.OpenRingRequest(setup={"lease": self.lease} | setup))
        self.call = stock.OpenRing(iter(self.requests.get, None))
        self.shape = next(self.call).shape
        self.fds = socket.recv_fds(self.socket, 100, 2)[1]
        memory = mmap.mmap(self.fds[0], self.shape.bytes, prot=mmap.PROT_READ)
        self.samples = np.frombuffer(memory)

    def call_again(self, stock, **setup):
        """Gives the new call's shape. The ring must have room for all of it."""
        requests = queue.SimpleQueue()
        requests.put(self.pb.OpenRingRequest(setup={"lease": self.lease} | setup))
        try:
            return list(stock.OpenRing(iter(requests.get, None)))[0].shape
        finally:
            requests.put(None)

    def grant(self, slots):
        self.requests.put(self.pb.OpenRingRequest(granted=slots))

    def close(self):
        self.call.cancel()
        self.requests.put(None)
        self.socket.close()
        for fd in self.fds:
            os.close(fd)


@pytest.fixture
def open_ring(daemon, stock, pb):
    opened = []

    def with_setup(**setup):
        opened.append(Ring(daemon, stock, pb, **setup))
        return opened[-1]

    yield with_setup
    for ring in opened:
        ring.close()
    wait_until(lambda: daemon.metric("memory_bytes") == 0, "the rings to be freed")


def test_slots_are_written_only_when_granted(daemon, open_ring):
    ring = open_ring(spec=SPEC)
    slots, size = ring.shape.slots, ring.shape.slot_samples
    expected = daemon.sample(**SPEC)
    assert [next(ring.call).filled for _ in range(slots)] == [1, 2, 3, 4]
    daemon.wait_until_idle()
    assert np.array_equal(ring.samples, expected[: slots * size])
    ring.grant(slots + 1)
    assert next(ring.call).filled == slots + 1
    daemon.wait_until_idle()
    assert np.array_equal(ring.samples[:size], expected[slots * size :][:size])
    assert np.array_equal(ring.samples[size:], expected[size : slots * size])


def test_a_client_can_neither_write_samples_nor_resize_a_ring(open_ring):
    ring = open_ring(spec={"count": 1000}, shapes=True)
    with pytest.raises(PermissionError):
        mmap.mmap(ring.fds[0], ring.shape.bytes)
    for fd in ring.fds:
        with pytest.raises(PermissionError):
            os.ftruncate(fd, 0)


def test_a_new_ring_shows_nobodys_data_and_its_parameters_are_checked(
    daemon, open_ring
):
    daemon.sample(transport="shm", **SPEC)
    ring = open_ring(spec={"count": 1000}, shapes=True)
    shapes = np.frombuffer(mmap.mmap(ring.fds[1], 8000))
    assert not ring.samples.any() and not shapes.any()
    shapes[:] = 2
    shapes[777] = np.nan
    ring.grant(1)
    assert "element 777: shape is nan" in refusal(INVALID, next, ring.call)


def test_a_grant_beyond_the_ring_is_refused(open_ring):
    ring = open_ring(spec=SPEC)
    ring.grant(2**64 - 1)
    assert "granted is 18446744073709551615" in refusal(INVALID, list, ring.call)


def test_a_lease_serves_one_ring_of_its_own_client(open_ring, stock, pb):
    for lease in (open_ring(spec=SPEC).lease, bytes(16)):
        request = pb.OpenRingRequest(setup={"spec": SPEC, "lease": lease})
        call = stock.OpenRing(iter([request]))
        assert "lease" in refusal(grpc.StatusCode.UNAVAILABLE, next, call)


def test_a_ring_stays_charged_after_its_call_until_it_is_given_up(daemon, open_ring):
    ring = open_ring(spec=SPEC | {"count": 1000})
    assert len(list(ring.call)) == 1
    wait_until(lambda: daemon.metric("calls") == 0, "the call to end")
    assert daemon.metric("memory_bytes") == 8192


def test_a_lease_serves_its_next_call_from_the_same_memory(daemon, open_ring, stock):
    spec = SPEC | {"count": 1000}
    ring = open_ring(spec=spec)
    assert ring.shape.reusable and not ring.shape.reused and len(list(ring.call)) == 1
    other = spec | {"seed": 9, "count": 700}
    assert ring.call_again(stock, spec=other).reused
    assert np.array_equal(ring.samples[:700], daemon.sample(**other))
    wait_until(lambda: daemon.metric("memory_bytes") == 8192, "one ring's charge")

    larger = spec | {"count": 2**20}
    shape = ring.call_again(stock, spec=larger)
    ring.fds += socket.recv_fds(ring.socket, 100, 2)[1]
    memory = mmap.mmap(ring.fds[-1], shape.bytes, prot=mmap.PROT_READ)
    assert not shape.reused and memory[:] == daemon.sample(**larger).tobytes()
    wait_until(lambda: daemon.metric("memory_bytes") == 8 << 20, "the new charge")


def test_a_lease_whose_call_failed_serves_no_other(daemon, open_ring, stock):
    ring = open_ring(spec=SPEC)
    ring.call.cancel()
    wait_until(lambda: daemon.metric("calls") == 0, "the call to end")
    again = partial(ring.call_again, stock, spec=SPEC | {"count": 9})
    assert "lease" in refusal(grpc.StatusCode.UNAVAILABLE, again)


def test_a_stopped_client_keeps_its_ring_until_it_dies():
    with Daemon("--devices=cpu", "--stall-timeout=0.5", METRICS) as daemon:
        command = daemon.command("sample", shape=2, count="1e15", output="-")
        with subprocess.Popen(command, stdout=subprocess.PIPE) as client:
            client.stdout.readline()
            client.send_signal(signal.SIGSTOP)
            for _ in range(4):
                daemon.wait_until_idle()
            held = daemon.metric("memory_bytes"), daemon.metric("calls")
            client.kill()
        assert held == (16 << 20, 1)
        wait_until(lambda: daemon.metric("memory_bytes") == 0, "the ring to be freed")


def test_leaked_connections_do_not_keep_others_from_a_ring():
    with Daemon("--devices=cpu", "--max-calls=2") as daemon, ExitStack() as leaked:
        for _ in range(100):
            lease = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            leaked.enter_context(lease).connect(f"{daemon.folder}/socket.fd")
        assert daemon.sample(transport="shm", retry_for=0, **SPEC).size == SPEC["count"]

"""Starting and stopping the daemon."""

import signal
import stat
import subprocess

import numpy as np
import pytest
from harness import BIN, ROOT, Daemon, environment, level_zero, run, wait_until

SPEC = {"shape": 1.1644, "seed": 3, "count": 300_000}


@pytest.mark.parametrize("threads", [1, 5])
def test_threads_do_not_change_the_bits(daemon, threads):
    spec = SPEC | {"count": 3_000_000}
    with Daemon("--devices", "cpu", "--threads", threads) as other:
        assert f"{threads} thread" in other.devices()["cpu:0"]["name"]
        assert np.array_equal(other.sample(**spec), daemon.sample(**spec))
        assert other.moments(**spec) == daemon.moments(**spec)


def test_serves_on_loopback_and_refuses_a_second_daemon_there(daemon):
    with Daemon("--devices", "cpu", listen="127.0.0.1:0") as tcp:
        second = run("gammad", "--devices", "cpu", "--listen", tcp.address)
        assert second.returncode == 3 and "cannot listen" in second.stderr
        assert np.array_equal(tcp.sample(**SPEC), daemon.sample(**SPEC))


def test_a_name_is_served_on_its_addresses_and_a_restart_keeps_the_port():
    with Daemon("--devices=cpu", listen="localhost:0") as named:
        numeric = named.address.replace("localhost", "127.0.0.1")
        for _ in range(2):
            assert run("gammactl", "health", "--server", numeric).returncode == 0
            assert named.ctl("health").returncode == 0
            named.kill()
            named.start()


def test_socket_is_private_and_a_second_daemon_leaves_it_alone(daemon):
    mode = (daemon.folder / "socket").stat().st_mode
    assert stat.S_IMODE(mode) & 0o077 == 0
    second = run("gammad", "--listen", daemon.address)
    assert second.returncode == 3 and "another gammad" in second.stderr
    assert daemon.healthy() == ["cpu:0"]


def test_a_path_stays_a_path(daemon):
    with Daemon("--devices", "cpu", listen=f"unix:{daemon.folder}/a b%41?#é") as odd:
        assert (daemon.folder / "a b%41?#é").is_socket()
        assert odd.healthy() == ["cpu:0"]


def test_a_file_is_not_replaced_by_the_socket(daemon):
    (daemon.folder / "notes").write_text("kept")
    assert run("gammad", "--listen", f"unix:{daemon.folder}/notes").returncode == 2
    assert (daemon.folder / "notes").read_text() == "kept"


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--devices", "gpu"], 'devices has "gpu"'),
        (["--threads", "0"], "--threads"),
        (["--listen", "/tmp/socket"], "unix:PATH or HOST:PORT"),
        (["--listen", "unix:/" + "x" * 200], "a socket's path has 1 to 107"),
    ],
)
def test_bad_flags_exit_2(arguments, message):
    result = run("gammad", *arguments)
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_signals_stop_it_cleanly(how):
    with Daemon("--devices", "cpu") as daemon:
        assert daemon.stop(how) == 0


def test_clients_wait_for_a_daemon_that_goes_away_midway(daemon, tmp_path):
    summary = SPEC | {"count": "1e9"}
    samples = SPEC | {"count": "6e7", "dtype": "f16"}
    with Daemon("--devices", "cpu", "--threads", 1) as mortal:
        commands = [
            mortal.command("moments", **summary),
            mortal.command("sample", output=tmp_path / "x.npy", **samples),
        ]
        clients = [subprocess.Popen(c, stdout=subprocess.PIPE) for c in commands]
        wait_until(lambda: any(p.stat().st_size for p in tmp_path.iterdir()), "output")
        wait_until(lambda: mortal.cpu_ticks() > 15, "both calls to start")
        mortal.kill()
        mortal.start()
        printed = [client.communicate()[0].decode() for client in clients]
        assert [client.returncode for client in clients] == [0, 0]
    assert printed[0] == daemon.ctl("moments", **summary).stdout
    assert np.array_equal(np.load(tmp_path / "x.npy"), daemon.sample(**samples))


def test_quick_starts_experiment_passes():
    result = subprocess.run(
        [ROOT / "deploy/with-daemon.sh", BIN, BIN / "reference_experiment"],
        env=environment(),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(result.stdout.splitlines()) == 6 and "stopping" in result.stderr


def test_it_exits_cleanly_while_the_driver_still_works_on_timed_out_tiles(tmp_path):
    # With an empty cache, the test driver is compiling when the time is up and when the
    # daemon stops. Destroying that compiler crashes only now and then, so this library
    # stands for one whose destructor always does.
    fragile = tmp_path / "fragile.so"
    source = "__attribute__((destructor)) void End(void) { __builtin_trap(); }"
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", fragile]
    subprocess.run(command, input=source, text=True, check=True)
    env = level_zero(
        ZE_AFFINITY_MASK="0,1", POCL_CACHE_DIR=tmp_path, LD_PRELOAD=fragile
    )
    with Daemon("--hang-timeout=0.01", env=env) as daemon:
        assert daemon.healthy() == ["cpu:0"]
        assert daemon.stop() == 0, daemon.log

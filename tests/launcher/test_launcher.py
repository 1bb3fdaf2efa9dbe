"""gammad-run on a plain machine."""

import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from harness import BIN, ROOT, Client, flags, level_zero, run, wait_until
from launching import (
    SPEC,
    Held,
    Launch,
    beside,
    but_devices,
    idle_daemon,
    variables,
    words,
)


def test_the_job_gets_its_daemon_by_socket_and_by_tls_and_nothing_is_left(
    daemon, tmp_path
):
    long = tmp_path / ("x" * 200)
    long.mkdir()
    with Held(tmp_path, TMPDIR=long) as launch:
        for server in (None, launch.job["GAMMAD_NODES"]):
            result = launch.json("moments", server=server, **SPEC)
            assert but_devices(result) == daemon.figures(**SPEC)
        ring = flags(transport="shm", output=tmp_path / "x.bin", **SPEC)
        assert run("gammactl", "sample", *ring, env=launch.job).returncode == 0

        assert launch.folder.stat().st_mode & 0o077 == 0
        token = Path(launch.job["GAMMAD_TOKEN_FILE"]).read_text().split()[1]
        plan = variables(*launch.having("--agent"))["GAMMAD_RUN_PLAN"]
        for pid in launch.members():
            assert not any(token in word or plan in word for word in words(pid))
        own = variables(*launch.daemons())
        assert "GAMMAD_RUN_PLAN" not in own | launch.job
        for cache in ("NEO_CACHE_DIR", "CUDA_CACHE_PATH"):
            assert Path(own[cache]).parent == launch.folder
            assert Path(own[cache]).is_dir()

        assert launch.finish() == (0, "")
        assert launch.log == "" and not launch.folder.exists()
        assert launch.members() == []


@pytest.mark.parametrize(
    ("job", "status", "output"),
    [
        (["sh", "-c", "cat; exit 42"], 42, "typed"),
        (["sh", "-c", "kill -USR1 $$"], 128 + signal.SIGUSR1, ""),
        (["printf", "%s|", "--", "[a,b]", "", "$x y"], 0, "--|[a,b]||$x y|"),
        (["./missing"], 127, ""),
        (["/dev/null"], 126, ""),
    ],
)
def test_the_job_keeps_its_words_input_and_status(tmp_path, job, status, output):
    with Launch(tmp_path, "--", *job) as launch:
        assert launch.finish("typed") == (status, output)
        assert launch.members() == []


def test_the_job_inherits_nothing_of_the_launchers_own(tmp_path):
    show = "grep -E 'Sig(Blk|Ign)' /proc/self/status; ulimit -n; ls /proc/self/fd"
    through = ["sh", "-c", 'trap "" HUP; ulimit -Sn 300; exec "$@"', "-"]
    direct = subprocess.check_output([*through, "bash", "-c", show], text=True)
    with Launch(tmp_path, "--", "bash", "-c", show, through=through) as launch:
        assert launch.finish() == (0, direct)


def test_two_jobs_on_a_node_are_kept_apart(tmp_path):
    with Held(tmp_path) as one, Held(tmp_path) as two:
        theirs = {"server": two.job["GAMMAD_NODES"], **SPEC}
        assert "TLS" in one.ctl("moments", **theirs).stderr
        trusting = {"GAMMAD_CA": two.job["GAMMAD_CA"]}
        refused = one.ctl("moments", trusting, **theirs)
        assert refused.returncode == 3 and "token" in refused.stderr
        assert one.finish()[0] == 0
        assert two.json("moments", **theirs)["count"] == SPEC["count"]
        assert two.finish()[0] == 0


def test_a_daemon_that_dies_comes_back_at_its_addresses(daemon, tmp_path):
    (tmp_path / "out.bin").symlink_to("/dev/stdout")
    sample = [BIN / "gammactl", "sample", *flags(output=tmp_path / "out.bin", **SPEC)]
    with Held(tmp_path) as launch:
        for times, server in enumerate(["GAMMAD_SERVER", "GAMMAD_NODES"], 1):
            env = launch.job | {"GAMMAD_SERVER": launch.job[server]}
            with Client(sample, env=env, stdout=subprocess.PIPE) as client:
                first = client.stdout.read(8)
                os.kill(*launch.daemons(), signal.SIGKILL)
                assert first + client.stdout.read() == daemon.sample(**SPEC).tobytes()
            launch.wait_for_log("localhost: gammad is serving again", times)
        assert launch.log.count("gammad was killed by signal 9; restarting") == 2
        assert launch.finish()[0] == 0


def test_a_restart_that_hangs_or_fails_is_tried_again_on_a_port_still_held(
    daemon, tmp_path
):
    program = beside(
        tmp_path,
        f"""echo >>starts
        case $(wc -l <starts) in
          2) exec sleep 600 ;;
          3) echo no driver; exit 3 ;;
          *) {idle_daemon(daemon)} ;;
        esac""",
    )
    with Held(tmp_path, "--timeout=3", program=program) as launch:
        # The real daemon behind this link would answer for the next start too.
        os.unlink(launch.job["GAMMAD_SERVER"].removeprefix("unix:"))
        os.kill(*launch.daemons(), signal.SIGKILL)
        host, port = launch.job["GAMMAD_NODES"].split(":")
        with socket.socket() as rival, pytest.raises(OSError, match="in use"):
            rival.bind((host, int(port)))
        launch.wait_for_log("serving again")
        assert "hung while starting" in launch.log
        assert "exited with status 3: no driver; restarting" in launch.log
        assert launch.finish()[0] == 0 and launch.members() == []


# It reports each signal, and draws once its input ends.
CHECKPOINTING = """
import os, signal, subprocess, sys
for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2):
    signal.signal(number, lambda number, _: os.write(1, b"%d\\n" % number))
print(os.getpid(), flush=True)
sys.stdin.read()
sys.exit(subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode or 7)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize("target", ["launcher", "group", "everyone"])
def test_a_signal_reaches_the_job_once_and_its_daemon_outlives_it(
    tmp_path, target, number
):
    draw = [BIN / "gammactl", "moments", *flags(**SPEC)]
    with Launch(tmp_path, "--", sys.executable, "-c", CHECKPOINTING, *draw) as launch:
        launch.line()
        head, daemons = launch.process.pid, launch.daemons()
        if target == "everyone":
            for pid in daemons + launch.having("--agent"):
                os.kill(pid, number)
        (os.kill if target == "launcher" else os.killpg)(head, number)
        assert launch.line() == str(int(number))
        # It is passed on after any second copy of the first.
        os.kill(head, signal.SIGUSR2)
        assert launch.line() == str(int(signal.SIGUSR2))
        assert launch.daemons() == daemons
        assert launch.finish() == (7, "") and launch.log == ""


def test_the_job_keeps_the_terminal_and_hears_ctrl_c_once(tmp_path):
    keyboard, terminal = os.openpty()
    # A session's leader takes the first terminal that it opens.
    through = ["sh", "-c", f'exec "$@" <{os.ttyname(terminal)}', "-"]
    draw = [BIN / "gammactl", "moments", *flags(**SPEC)]
    job = [sys.executable, "-c", CHECKPOINTING, *draw]
    with (
        open(keyboard, "wb", buffering=0) as keys,
        open(terminal, "rb"),
        Launch(tmp_path, "--", *job, through=through) as launch,
    ):
        launch.line()
        keys.write(b"\x03")
        assert launch.line() == str(int(signal.SIGINT))
        launch.process.send_signal(signal.SIGUSR2)
        assert launch.line() == str(int(signal.SIGUSR2))
        keys.write(b"\x04")
        assert launch.finish() == (7, "") and launch.log == ""


def test_a_call_that_outlasts_the_job_is_drained(daemon, tmp_path):
    (tmp_path / "out.bin").symlink_to("/dev/stdout")
    sample = flags(output=tmp_path / "out.bin", transport="grpc", retry_for=0, **SPEC)
    with (
        Held(tmp_path, "--verbose", "--grace=600") as launch,
        Client(
            [BIN / "gammactl", "sample", *sample],
            env=launch.job,
            stdout=subprocess.PIPE,
        ) as client,
    ):
        first = client.stdout.read(8)
        launch.process.stdin.close()
        launch.wait_for_log("stopping on the end of input")
        assert first + client.stdout.read() == daemon.sample(**SPEC).tobytes()
        assert launch.process.wait() == 0


def test_a_frozen_daemon_does_not_hold_the_allocation(tmp_path):
    with Held(tmp_path, "--grace=0.001") as launch:
        os.kill(*launch.daemons(), signal.SIGSTOP)
        assert launch.finish()[0] == 0 and launch.members() == []
        assert "did not stop" in launch.log


def test_a_killed_launcher_leaves_no_process_and_the_next_clears_up(tmp_path, local):
    with Held(tmp_path, f"--tmpdir={local}") as launch:
        launch.process.kill()
        launch.process.stdin.close()
        launch.wait_until_gone()
        assert list(local.iterdir()) == []
    with Held(tmp_path, f"--tmpdir={local}") as launch:
        launch.process.send_signal(signal.SIGSTOP)
        os.kill(*launch.having("--agent"), signal.SIGKILL)
    assert list(local.iterdir()) == [launch.folder]
    (local / "gammad-run-notes").mkdir(0o700)
    with Launch(tmp_path, f"--tmpdir={local}", "--", "true") as launch:
        assert launch.finish()[0] == 0
    assert list(local.iterdir()) == [local / "gammad-run-notes"]


def test_a_signal_during_the_start_ends_it(tmp_path):
    program = beside(tmp_path, "read -r _")
    with Launch(tmp_path, "--", "echo", "ran", program=program) as launch:
        wait_until(launch.daemons, "the daemon")
        launch.process.terminate()
        assert launch.finish() == (128 + signal.SIGTERM, "")
        assert launch.members() == []


STOCK_CLIENT = """
import grpc, os
trust = grpc.ssl_channel_credentials(open(os.environ["GAMMAD_CA"], "rb").read())
channel = grpc.secure_channel(os.environ["GAMMAD_NODES"], trust)
print(channel.unary_unary("/grpc.health.v1.Health/Check")(b"").hex())
"""


def test_no_client_goes_through_the_sites_proxy(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        site = {"https_proxy": proxy, "no_proxy": "*.example", "GAMMAD_USE_PROXY": 1}
        with Held(tmp_path, **site) as launch:
            assert launch.json("devices", server=launch.job["GAMMAD_NODES"])
            assert site["https_proxy"] == launch.job["https_proxy"]

            def stock(**env):
                command = [sys.executable, "-c", STOCK_CLIENT]
                return subprocess.run(
                    command, env=launch.job | env, capture_output=True, text=True
                )

            assert stock().stdout == "0801\n"
            assert grpc.StatusCode.UNAVAILABLE.name in stock(no_grpc_proxy="").stderr
            assert launch.finish()[0] == 0


def test_the_daemon_keeps_to_the_cpus_that_the_job_has(tmp_path):
    cpu = max(os.sched_getaffinity(0))
    with Held(tmp_path, f"--cpus={cpu},1000-1023") as launch:
        assert os.sched_getaffinity(*launch.daemons()) == {cpu}
        assert os.sched_getaffinity(launch.process.pid) == os.sched_getaffinity(0)
        assert launch.finish()[0] == 0
    pinned = ["taskset", "-c", str(cpu)]
    with Launch(tmp_path, f"--cpus={cpu ^ 1}", "--", "true", through=pinned) as launch:
        assert launch.finish()[0] == 3
        assert "localhost: the job has none of the CPUs" in launch.log


HIERARCHY = "ZE_FLAT_DEVICE_HIERARCHY"
FROM_SLURM = {"ZE_AFFINITY_MASK": "1", "SLURM_JOB_GPUS": "1"}


@pytest.mark.parametrize(
    ("choice", "env", "daemons", "jobs"),
    [
        ("auto", {"ZE_AFFINITY_MASK": "1"}, None, None),
        ("auto", {"ZE_AFFINITY_MASK": "1", HIERARCHY: "FLAT"}, "FLAT", "FLAT"),
        ("auto", {"ZE_AFFINITY_MASK": "1.0"}, "COMPOSITE", "COMPOSITE"),
        ("auto", FROM_SLURM, "COMPOSITE", "COMPOSITE"),
        ("auto", FROM_SLURM | {HIERARCHY: "FLAT"}, "COMPOSITE", "FLAT"),
        ("tiles", FROM_SLURM, "FLAT", "FLAT"),
        ("cards", {"ZE_AFFINITY_MASK": "1"}, "COMPOSITE", "COMPOSITE"),
    ],
)
def test_a_mask_is_read_as_its_writer_meant(tmp_path, choice, env, daemons, jobs):
    with Held(tmp_path, f"--ze-mask={choice}", **env) as launch:
        assert variables(*launch.daemons()).get(HIERARCHY) == daemons
        assert launch.job.get(HIERARCHY) == jobs
        assert launch.finish()[0] == 0
        assert ("may see other GPUs" in launch.log) == (daemons != jobs)


def test_a_dotted_mask_finds_its_tile_under_a_flat_hierarchy(tmp_path):
    env = level_zero(ZE_AFFINITY_MASK="2.1", **{HIERARCHY: "FLAT"})
    with Held(tmp_path, "--set=devices=ze", **env) as launch:
        (tile,) = launch.json("devices")["devices"]
        assert (tile["id"], tile["state"]) == ("ze:0", "healthy")
        assert launch.finish()[0] == 0


def test_the_job_starts_on_the_daemons_health_and_not_on_its_log(tmp_path):
    program = beside(tmp_path, f'exec {BIN}/gammad "$@" >/dev/null 2>&1')
    with Launch(tmp_path, "--", BIN / "gammactl", "health", program=program) as launch:
        assert launch.finish() == (0, "serving\n")


@pytest.mark.parametrize("flag", ["--bind", "--cpus"])
def test_an_empty_value_does_not_lift_a_restriction(tmp_path, flag):
    with Launch(tmp_path, flag, "", "--", "echo", "ran") as launch:
        assert launch.finish() == (2, "") and "its value is empty" in launch.log


def test_a_limit_on_file_sizes_is_an_error_and_no_signal(local):
    limited = ["prlimit", "--fsize=0", BIN / "gammad-run", f"--tmpdir={local}"]
    result = subprocess.run(
        [*limited, "--scheduler=none", "--", "true"], capture_output=True, text=True
    )
    assert result.returncode == 3 and "File too large" in result.stderr
    assert list(local.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "env", "status", "message"),
    [
        ("", {}, 2, "name the job after --"),
        ("srun ./simulation", {}, 2, "[OPTIONS] -- JOB"),
        ("--timeout=nan -- true", {}, 2, "from 0.001"),
        ("--cpus=3-1 -- true", {}, 2, "such as 1-8,53"),
        ("--set=listen=unix:s -- true", {}, 2, "cannot change listen"),
        ("--bind= --verbose -- true", {}, 2, "its value is empty"),
        ("--set=insecure= -- true", {}, 3, "its value is empty"),
        ("--set==1 -- true", {}, 2, "like memory=8GiB"),
        ("--set=memory=1 -- true", {}, 3, "is no size"),
        ("--set=devices=cpu:9 -- true", {}, 3, "cpu:9"),
        ("--step-option=--gres=gpu:2 -- true", {}, 2, "no scheduler here"),
        ("--grace=1 --grace=2 -- true", {}, 2, "--grace"),
        ("--set=memory=1GiB --set=memory=2GiB -- true", {}, 3, "--memory"),
        ("--tmpdir=here -- true", {}, 2, "absolute path"),
        (f"--tmpdir=/{'x' * 69} -- true", {}, 2, "at most 69 bytes"),
        (f"--tmpdir=/{'x' * 68} -- true", {}, 3, "cannot make"),
        ("--bind=0.0.0.0 -- true", {}, 2, "one interface or address"),
        ("--scheduler=slurm -- true", {}, 2, "under sbatch or salloc"),
        ("-- true", {"PBS_NODEFILE": "/dev/null"}, 2, "names no node"),
        ("-- true", {"SLURM_JOB_ID": 1, "SLURM_PROCID": 3}, 2, "put gammad-run first"),
        ("--agent", {}, 2, "pass the environment on"),
    ],
)
def test_bad_input_gets_a_clear_error(tmp_path, arguments, env, status, message):
    with Launch(tmp_path, *arguments.split(), **env) as launch:
        assert launch.finish() == (status, "")
        assert message in launch.log


def test_a_daemon_that_ignores_signals_needs_another_way_to_stop(tmp_path):
    result = run("gammad", "--ignore-signals", "--listen=unix:s", cwd=tmp_path)
    assert result.returncode == 2 and "needs --until-eof" in result.stderr


def test_every_flag_is_in_the_manual():
    found = set(re.findall(r"^  (--[a-z-]+)", run("gammad-run", "--help").stdout, re.M))
    manual = (ROOT / "docs/schedulers.md").read_text()
    assert found - {"--version"} == set(re.findall(r"^\| `(--[a-z-]+)", manual, re.M))

"""gammad-run on many nodes, over a stand-in for PBS."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import ROOT, run, wait_until
from launching import Held, Launch, beside, idle_daemon, script, variables, words


def stand_in_pbs(folder, nodes, absent=""):
    """The variables of an allocation, all of whose nodes are this machine.

    Its mpiexec answers as Cray's does, and starts no agent for the absent rank.
    """
    script(
        folder / "mpiexec",
        f"""
        case $1 in
          --version) exec echo mpiexec version 1.0 ;;
          --help) exec echo --no-vni --no-abort-on-failure ;;
        esac
        echo "$*" >{folder}/step
        cp "$6" {folder}/hosts 2>/dev/null
        ranks=$2
        shift $(($# - 2))
        for rank in $(seq 0 $((ranks - 1))); do
          mkdir -p {folder}/$rank && cd {folder}/$rank
          if [ $rank = "{absent}" ]; then sleep 600 & else PALS_RANKID=$rank "$@" & fi
        done
        trap 'kill 0' TERM
        wait""",
    )
    (folder / "nodes").write_text("".join(f"n{i}\n" * 2 for i in range(nodes)))
    return {"PBS_NODEFILE": folder / "nodes", "PATH": f"{folder}:{os.environ['PATH']}"}


def test_it_holds_at_512_nodes(daemon, tmp_path, local):
    """The head and the agents are real. mpiexec and the daemons are stand-ins."""
    with Held(
        tmp_path,
        "--bind=lo",
        f"--tmpdir={local}",
        program=beside(tmp_path, idle_daemon(daemon)),
        through=["sh", "-c", 'ulimit -Sn 256; exec "$@"', "-"],
        **stand_in_pbs(tmp_path, 512),
    ) as launch:
        listed = launch.job["GAMMAD_NODES"].split(",")
        daemons = {int(variables(p)["PALS_RANKID"]): p for p in launch.daemons()}
        assert [f"--listen={address}" for address in listed] == [
            words(daemons[rank])[3] for rank in range(512)
        ]
        assert len(set(listed)) == 512
        # The witness, the step and the job.
        head = launch.process.pid
        assert len(Path(f"/proc/{head}/task/{head}/children").read_text().split()) == 3
        step = (tmp_path / "step").read_text()
        assert "-n 512 --ppn 1" in step and "--no-vni" in step
        assert "--no-transfer" not in step

        for pid in daemons.values():
            os.kill(pid, signal.SIGKILL)
        launch.wait_for_log("serving again", 512)
        assert sorted(
            re.findall(r"^gammad-run: (\w+): .* again$", launch.log, re.M)
        ) == (sorted(f"n{rank}" for rank in range(512)))
        assert launch.finish()[0] == 0
        assert launch.members() == [] and list(local.iterdir()) == []


def test_failed_nodes_are_named_by_cause_at_the_deadline(daemon, tmp_path):
    program = beside(
        tmp_path,
        f"""case $PALS_RANKID in
          1|4) printf '[0] [gammad] [error] no \\033[2JGPU'; exit 3 ;;
          2) echo '[0] [gammad] [info] gammad 0 is listening on it'; read -r _ ;;
          5) mkdir once && exit 3; {idle_daemon(daemon)} ;;
          *) {idle_daemon(daemon)} ;;
        esac 2>/dev/null""",
    )
    pbs = stand_in_pbs(tmp_path, 6, absent=3)
    # Each agent has a working folder of its own, and so its own socket.
    arguments = ["--bind=lo", "--timeout=3", "--tmpdir=/proc/self/cwd"]
    with Launch(
        tmp_path, *arguments, "--", "echo", "ran", program=program, **pbs
    ) as launch:
        assert launch.finish() == (3, "")
        assert launch.log.replace("gammad-run: ", "").splitlines()[:4] == [
            r"n1,n4: gammad exited with status 3: [error] no \x1b[2JGPU",
            "n2: gammad was still starting after 3s",
            "n3: no word from the node after 3s",
            "the job was not started: no healthy daemon on 4 of 6 nodes",
        ]
        launch.wait_until_gone()


HOST_FILE = (
    "\ufeff# Ours\r\n\r\nn0 slots=4\r\n  n1\tslots = 4 max_slots=8  # n8\r\n"
    "n2:4\r\nn0#n9\r\nn2"
)


def test_comments_and_slots_in_a_node_file_are_no_hosts(daemon, tmp_path):
    pbs = stand_in_pbs(tmp_path, 1)
    pbs["PBS_NODEFILE"].write_text(HOST_FILE)
    program = beside(tmp_path, idle_daemon(daemon))
    with Launch(tmp_path, "--bind=lo", "--", "true", program=program, **pbs) as launch:
        assert launch.finish() == (0, "")
    assert (tmp_path / "hosts").read_text() == "n0\nn1\nn2\n"


@pytest.mark.parametrize(
    "text, message",
    [
        (b"n0\nslots=4", 'line 2 has "slots=4"'),
        (b"n0 4", 'line 1 has "4"'),
        (b"n0,n1", 'line 1 has "n0,n1"'),
        ("n0".encode("utf-16"), "line 1 has"),
        (b"# n0", "names no node"),
    ],
)
def test_a_node_file_of_another_form_is_refused_by_line(tmp_path, text, message):
    pbs = stand_in_pbs(tmp_path, 1)
    pbs["PBS_NODEFILE"].write_bytes(text)
    with Launch(tmp_path, "--bind=lo", "--", "true", **pbs) as launch:
        assert launch.finish() == (2, "") and message in launch.log


def test_the_pbs_script_runs_in_a_login_shell_and_keeps_the_submitters_path(tmp_path):
    (tmp_path / ".bash_profile").write_text("export PATH=/usr/bin:/bin MODULE=loaded")
    (tmp_path / "nodes").write_text(HOST_FILE)
    script(tmp_path / "gammad-run", 'echo "$MODULE $*"')
    job = ROOT / "deploy/pbs/job.pbs"
    env = {"HOME": tmp_path, "PBS_O_WORKDIR": tmp_path, "PBS_O_PATH": tmp_path}
    env |= {"PBS_NODEFILE": tmp_path / "nodes", "PROGRAM": "./simulation"}
    env |= {"MPIEXEC_OPTIONS": "--cpu-bind list:1-8", "WRAPPER": "tile.sh"}
    with Launch(tmp_path, program=job, **env) as launch:
        status, output = launch.finish()
    assert status == 0
    assert output.endswith(
        "loaded -- mpiexec -n 36 --ppn 12 --cpu-bind list:1-8 tile.sh ./simulation\n"
    )
    for text in (job.read_text(), (ROOT / "docs/schedulers.md").read_text()):
        assert re.search(r"qsub -A .* -l filesystems=", text)


# In namespaces of its own, it gives loopback the name hsn0, and the host a name that
# stands for another address.
ON_SLINGSHOT = """
import fcntl, os, socket, struct, sys
SIOCSIFNAME, SIOCSIFFLAGS, IFF_UP = 0x8923, 0x8914, 1
with socket.socket() as handle:
    fcntl.ioctl(handle, SIOCSIFNAME, struct.pack("16s24s", b"lo", b"hsn0"))
    fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"hsn0", IFF_UP))
socket.sethostname("192.0.2.1")
os.execv(sys.argv[1], sys.argv[1:])
"""


def test_hsn0_is_preferred_to_the_hosts_name(tmp_path):
    apart = ["unshare", "--map-root-user", "--net", "--uts"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user may not make namespaces")
    through = [*apart, sys.executable, "-c", ON_SLINGSHOT]
    job = ["--", "sh", "-c", "echo $GAMMAD_NODES"]
    with Launch(tmp_path, *job, through=through, **stand_in_pbs(tmp_path, 1)) as launch:
        status, output = launch.finish()
        assert status == 0 and output.startswith("127.0.0.1:")


def test_only_the_jobs_own_agents_may_join_it(tmp_path):
    def start(folder):
        folder.mkdir()
        pbs = stand_in_pbs(folder, 2, absent=1)
        return Launch(folder, "--bind=lo", "--", "echo", "ran", **pbs)

    def plan_of(launch):
        wait_until(launch.daemons, "the first node")
        return variables(launch.having("--agent")[0])["GAMMAD_RUN_PLAN"].split(".")

    with start(tmp_path / "a") as ours, start(tmp_path / "b") as theirs:
        # The other job's agent, sent to this job's head.
        astray = plan_of(theirs)
        astray[4] = plan_of(ours)[4]
        env = theirs.env | {"GAMMAD_RUN_PLAN": ".".join(astray), "PALS_RANKID": "1"}
        run("gammad-run", "--agent", env=env, check=True)
        for launch in (ours, theirs):
            launch.process.terminate()
            assert launch.finish() == (128 + signal.SIGTERM, "")
        assert "n1" not in ours.log


def test_a_step_that_fails_ends_the_wait(tmp_path):
    pbs = stand_in_pbs(tmp_path, 2)
    script(tmp_path / "mpiexec", "echo no such queue; exit 9")
    with Launch(tmp_path, "--bind=lo", "--timeout=1e6", "--", "true", **pbs) as launch:
        assert launch.finish() == (3, "")
        assert "no such queue" in launch.log
        assert "n0,n1: no word from the node when mpiexec exited with" in launch.log

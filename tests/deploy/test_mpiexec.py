"""gammad-run under MPICH's mpiexec, on two nodes, with the variables of PBS."""

import os
import signal
import subprocess

import pytest
from cluster import (
    NODES,
    Cluster,
    check_sums,
    checkpoint,
    checkpointing_rank,
    kill_a_daemon_midway,
    summing_rank,
)
from harness import BIN, BUILD, ROOT, Daemon, environment, wait_until
from launching import Held, Launch, script, variables

pytestmark = pytest.mark.deploy

UCX = {"UCX_TLS": "sm,self", "UCX_LOG_LEVEL": "error"}


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as nodes:
        script(nodes.bin / "mpiexec", 'exec mpiexec.mpich "$@"')
        # In place of ssh, which passes no environment on either.
        cases = "".join(f"{n}) on='{' '.join(nodes.on(n))}' ;; " for n in NODES)
        script(
            nodes.bin / "enter",
            f"""[ "$1" != -x ] || shift
            case $1 in {cases}esac
            shift
            exec env -i PATH="$PATH" TEST_FAMILY=$TEST_FAMILY $on setsid -w sh -c "$*"
            """,
        )
        (nodes.folder / "nodefile").write_text("n1\nn1\nn2\nn2\n")
        yield nodes


def allocation(cluster):
    return UCX | {
        "through": cluster.on("n1"),
        "program": "gammad-run",
        "PATH": cluster.path,
        "PBS_NODEFILE": cluster.folder / "nodefile",
        "HYDRA_LAUNCHER": "ssh",
        "HYDRA_LAUNCHER_EXEC": cluster.bin / "enter",
    }


def submit(cluster, folder, program, arguments=""):
    """Runs the shipped script on the first node, as PBS would."""
    return Launch(
        folder,
        **allocation(cluster) | {"program": ROOT / "deploy/pbs/job.pbs"},
        PBS_O_WORKDIR=folder,
        PBS_O_PATH=cluster.path,
        PROGRAM=program,
        ARGUMENTS=arguments,
        RANKS_PER_NODE=2,
    )


def finish(cluster, launch):
    result = launch.finish()
    launch.wait_until_gone()
    assert cluster.leftovers() == []
    return result


def test_an_mpi_program_gets_the_price_that_one_rank_does(cluster, tmp_path):
    program = tmp_path / "variance_gamma"
    abseil = ["pkg-config", "--libs", "absl_statusor", "absl_time"]
    subprocess.run(
        [
            *["mpicxx.mpich", "-std=c++20", "-DMPICH_SKIP_MPICXX", "-o", program],
            ROOT / "examples/variance_gamma.cc",
            *[f"-I{BUILD}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"],
            *["-lgammad", *subprocess.check_output(abseil, text=True).split()],
        ],
        check=True,
    )
    with Daemon("--devices=cpu") as one:
        alone = subprocess.check_output(
            [*cluster.on("login"), program, tmp_path / "alone", "2"],
            env=environment(GAMMAD_SERVER=one.address, **UCX),
            text=True,
        )
    with submit(cluster, tmp_path, program, "spread 2") as launch:
        assert finish(cluster, launch) == (0, alone)


def test_a_summary_over_both_nodes_survives_a_killed_daemon(cluster, tmp_path):
    with submit(cluster, tmp_path, summing_rank(tmp_path)) as launch:
        kill_a_daemon_midway(cluster, launch, tmp_path, lambda: launch.log)
        assert finish(cluster, launch)[0] == 0
    check_sums(tmp_path)


def test_ranks_checkpoint_after_a_signal_to_the_jobs_group(cluster, tmp_path):
    with submit(cluster, tmp_path, checkpointing_rank(tmp_path)) as launch:
        group = launch.process.pid
        checkpoint(launch, tmp_path, lambda: os.killpg(group, signal.SIGTERM))
        assert finish(cluster, launch)[0] == 0
        assert "restarting" not in launch.log


def test_a_killed_job_leaves_nothing_on_the_other_node(cluster, tmp_path):
    with Held(tmp_path, **allocation(cluster)) as launch:
        assert len(launch.daemons()) == 2
        os.killpg(launch.process.pid, signal.SIGKILL)
        assert finish(cluster, launch)[0] == -signal.SIGKILL


def test_a_lost_node_is_named_and_the_other_serves_on(cluster, tmp_path):
    with Held(tmp_path, **allocation(cluster)) as launch:
        agents = launch.having("--agent")
        (agent,) = (pid for pid in agents if variables(pid).get("PMI_RANK") == "1")
        os.kill(agent, signal.SIGKILL)
        launch.wait_for_log("n2: the node or its agent is gone")
        wait_until(lambda: len(launch.daemons()) == 1, "its daemon to stop")
        ask = ["gammactl", "moments", "--shape=2", "--count=1e7"]
        everywhere = {"GAMMAD_SERVER": launch.job["GAMMAD_NODES"]}
        subprocess.run(
            [*cluster.on("n1"), *ask], env=launch.job | everywhere, check=True
        )
        assert launch.finish()[0] == 0
    # The next job there removes the folder that it left.
    with Launch(tmp_path, "--", "true", **allocation(cluster)) as launch:
        assert finish(cluster, launch)[0] == 0


def test_with_no_network_the_user_is_asked_to_choose(cluster, tmp_path):
    unbound = allocation(cluster) | {"program": BIN / "gammad-run"}
    with Launch(tmp_path, "--", "true", **unbound) as launch:
        assert launch.finish()[0] == 3
        assert "no address beyond loopback; choose one with --bind" in launch.log

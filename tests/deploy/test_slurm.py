"""gammad-run on a real Slurm cluster of two nodes."""

import contextlib
import os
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
    wait_for_files,
)
from harness import PATIENCE, ROOT, wait_until
from launching import Family, Held, Launch, script, variables

pytestmark = pytest.mark.deploy

# Each node claims four CPUs, and two GPUs that are only numbers.
CONFIG = """
ClusterName=test
SlurmctldHost=login
SlurmUser=root
AuthInfo=socket={0}/munge.socket
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool-%n
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd-%n.pid
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=n1 Port=7001 CPUs=4 Gres=gpu:2
NodeName=n2 Port=7002 CPUs=4 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES
"""


class Slurm(Cluster):
    def start(self):
        folder = self.folder
        (folder / "slurm.conf").write_text(CONFIG.format(folder))
        (folder / "gres.conf").write_text("Name=gpu File=/dev/zero,/dev/full\n")
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        self.env = {"PATH": self.path, "SLURM_CONF": str(folder / "slurm.conf")}
        files = {"key-file": "key", "socket": "socket", "pid-file": "pid"}
        options = [f"--{flag}={folder}/munge.{end}" for flag, end in files.items()]
        folder.chmod(0o755)
        self.serve("login", "munged", "-F", f"--seed-file={folder}/seed", *options)
        wait_until((folder / "munge.socket").exists, "munged")
        config = ["env", f"SLURM_CONF={folder}/slurm.conf"]
        self.serve("login", *config, "slurmctld", "-D")
        for node in NODES:
            self.serve(node, *config, "slurmd", "-D", "-N", node)
        self.wait_until_idle()

    def ask(self, *command, **options):
        return subprocess.check_output(
            [*self.on("login"), *map(str, command)],
            text=True,
            timeout=PATIENCE,
            **({"env": self.env} | options),
        ).strip()

    def wait_until_idle(self):
        wait_until(lambda: self.ask("sinfo", "-ho%t %D") == "idle 2", "idle nodes")

    @contextlib.contextmanager
    def batch(self, folder, *command):
        """Submits a job, which must leave nothing behind."""
        with Family(**self.env) as job:
            submit = ["sbatch", "--parsable", "--output=log", *command]
            job.id = self.ask(*submit, env=job.env, cwd=folder)
            job.log = lambda: (folder / "log").read_text()
            try:
                yield job
                self.wait_until_over(job)
                job.wait_until_gone()
                assert self.leftovers() == []
            except BaseException:
                print((self.folder / "services.log").read_text(), job.log())
                self.ask("scancel", job.id)
                raise

    def wait_until_over(self, job):
        """Gives its exit status."""
        wait_until(lambda: not self.ask("squeue", "-hj", job.id), "the job to end")
        report = self.ask("scontrol", "show", "job", job.id)
        return report.split(" ExitCode=")[1].split()[0]


@pytest.fixture(scope="module")
def slurm():
    with Slurm() as cluster:
        cluster.start()
        yield cluster


# Between them, the ranks hold every CPU.
SHIPPED = ["--ntasks-per-node=2", "--cpus-per-task=2", ROOT / "deploy/slurm/job.sbatch"]


def test_a_summary_over_both_nodes_survives_a_killed_daemon(slurm, tmp_path):
    with slurm.batch(tmp_path, *SHIPPED, summing_rank(tmp_path)) as job:
        kill_a_daemon_midway(slurm, job, tmp_path, job.log)
        assert slurm.wait_until_over(job) == "0:0"
    check_sums(tmp_path)


# With no option it ends the job, as the time limit does.
@pytest.mark.parametrize("how", ["", "--signal=USR1", "--signal=TERM --batch"])
def test_ranks_checkpoint_after_scancel(slurm, tmp_path, how):
    with slurm.batch(tmp_path, *SHIPPED, checkpointing_rank(tmp_path)) as job:
        checkpoint(job, tmp_path, lambda: slurm.ask("scancel", *how.split(), job.id))
        assert slurm.wait_until_over(job) == "0:0"
        assert "gammad-run:" not in job.log()


def test_nothing_is_left_after_scancel(slurm, tmp_path):
    rank = script(tmp_path / "rank", "touch $SLURM_PROCID.ready; exec sleep 600")
    with slurm.batch(tmp_path, *SHIPPED, rank) as job:
        wait_for_files(tmp_path, "*.ready", 4)
        assert len(job.daemons()) == 2 and slurm.leftovers()
        slurm.ask("scancel", job.id)


def test_a_daemon_has_all_the_jobs_gpus_and_counts_them_as_cards(slurm, tmp_path):
    rank = script(
        tmp_path / "rank",
        """echo $ZE_AFFINITY_MASK $ZE_FLAT_DEVICE_HIERARCHY >$SLURM_PROCID.ready
        until [ -e go ]; do sleep 0.05; done; exit 42""",
    )
    with slurm.batch(tmp_path, "--gpus-per-task=1", *SHIPPED, rank) as job:
        ready = wait_for_files(tmp_path, "*.ready", 4)
        for node in NODES:
            own = variables(slurm.daemon_on(node, job))
            assert own["ZE_AFFINITY_MASK"] == own["CUDA_VISIBLE_DEVICES"] == "0,1"
            assert own["ZE_FLAT_DEVICE_HIERARCHY"] == "COMPOSITE"
        (tmp_path / "go").touch()
        assert slurm.wait_until_over(job) == "42:0"
    assert [path.read_text() for path in ready] == [
        "0 COMPOSITE\n",
        "1 COMPOSITE\n",
    ] * 2


def allocated(slurm):
    through = [*slurm.on("login"), "salloc", "--quiet", "-N2", "--gres=gpu:1"]
    return {"through": through, "program": "gammad-run"} | slurm.env


def test_two_jobs_from_a_login_node_share_both_nodes(slurm, tmp_path):
    def devices(launch):
        each = ["srun", "--input=none", "gammactl", "devices"]
        return slurm.ask(*each, env=launch.job).count("healthy")

    with (
        Held(tmp_path, **allocated(slurm)) as one,
        Held(tmp_path, **allocated(slurm)) as two,
    ):
        assert devices(one) == 2
        # Only the nodes can tell that Slurm will give the ranks a mask.
        assert "ZE_AFFINITY_MASK" not in one.job
        assert one.job["ZE_FLAT_DEVICE_HIERARCHY"] == "COMPOSITE"
        listed = ["gammactl", "devices", "--server", one.job["GAMMAD_NODES"]]
        assert "healthy" in slurm.ask(*listed, env=one.job)
        assert one.finish()[0] == 0
        assert devices(two) == 2
        assert two.finish()[0] == 0
        one.wait_until_gone()
        two.wait_until_gone()
    assert slurm.leftovers() == []


def test_a_node_that_cannot_serve_is_named(slurm, tmp_path):
    config = slurm.local / "gammad.toml"
    slurm.ask(*slurm.on("n1"), "touch", config)
    arguments = [f"--set=config={config}", "--", "echo", "ran"]
    with Launch(tmp_path, *arguments, **allocated(slurm)) as launch:
        assert launch.finish() == (3, "")
        assert "gammad-run: n2: gammad exited with status 2" in launch.log
        assert "on 1 of 2 nodes" in launch.log
        launch.wait_until_gone()
    slurm.ask(*slurm.on("n1"), "rm", config)
    assert slurm.leftovers() == []

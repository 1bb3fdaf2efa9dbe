"""Who a caller is, what it may see and stop, and what the log says of it."""

import json
import os
import pwd
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack

import grpc
import pytest
from harness import (
    BIN,
    METRICS,
    PATIENCE,
    Client,
    Daemon,
    environment,
    refusal,
    run,
    wait_until,
)
from users import SHARED, User, needs_root

pytestmark = [pytest.mark.address, pytest.mark.thread]

CPU = ["--devices=cpu", "--threads=1", "--grace=0.1"]
ME = "user:" + pwd.getpwuid(os.geteuid()).pw_name
SPEC = {"shape": 2.71828, "seed": 1, "count": 1000}
ENDLESS = SPEC | {"count": 10**15}
ABORTED = grpc.StatusCode.ABORTED
A, B = "a" * 16, "b" * 16


def calls(viewer, **options):
    return viewer.json("calls", **options)["calls"]


def running(viewer, count=1, **options):
    """The requests, once there are that many and each has made progress."""

    def listed():
        rows = calls(viewer, **options)
        return len(rows) == count and all(row["done"] for row in rows) and rows

    return wait_until(listed, "the requests")


def start(daemon, command, env=None, **options):
    return Client(
        daemon.command(command, **options),
        env=environment(**(env or {})),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def cancel(daemon, request, **options):
    return run("gammactl", *daemon.command("cancel", **options)[1:], request)


def ends_cancelled(client):
    error = client.communicate(timeout=PATIENCE)[1]
    error = error if isinstance(error, str) else error.decode()
    return client.returncode == 3 and "cancelled with `gammactl cancel`" in error


@pytest.fixture(scope="module")
def daemon():
    """Not the session's, which may still list another file's requests."""
    with Daemon(*CPU, METRICS) as started:
        yield started


@pytest.fixture
def tokens(tmp_path):
    (tmp_path / "tokens").write_text(f"a {A}\nb {B}\n")
    (tmp_path / "a").write_text(A)
    (tmp_path / "b").write_text(B)
    return tmp_path


@needs_root
def test_each_user_is_a_tenant_with_half_of_a_shared_daemon():
    with Daemon(*CPU, SHARED, METRICS, "--max-calls=4") as daemon, ExitStack() as held:
        greedy, other = User(daemon, 54321), User(daemon, pwd.getpwnam("nobody").pw_uid)
        for _ in range(2):
            held.enter_context(greedy.start("sample", output="-", **ENDLESS))
        running(daemon, 2)
        status, error = greedy.ctl("moments", retry_for=0, **SPEC)
        assert status == 3 and 'tenant "user:54321" has 2 of its 2 calls' in error
        assert other.json("moments", retry_for=0, **SPEC)["count"] == 1000
        assert daemon.metric("samples_total", tenant="user:nobody") == 1000


def test_the_owner_of_a_private_daemon_may_have_everything(connect, pb):
    with Daemon(*CPU, METRICS, "--max-calls=4") as daemon:
        streams = [
            connect(daemon).Sample(pb.SampleRequest(spec=ENDLESS)) for _ in "abcd"
        ]
        for stream in streams:
            next(stream)
        assert daemon.metric("tenant_calls", tenant=ME) == 4
        for stream in streams:
            stream.cancel()


# Passes one connection on, from a socket that it has named itself.
RELAY = """
import select, socket, sys
named = socket.socket(socket.AF_UNIX)
named.bind(sys.argv[2].replace("@", chr(0)))
named.connect(sys.argv[1])
near = socket.socket(fileno=0).accept()[0]
while True:
    for ready in select.select([near, named], [], [])[0]:
        (named if ready is near else near).sendall(ready.recv(1 << 16) or sys.exit())
"""


@needs_root
def test_a_client_that_names_its_socket_is_still_its_user():
    with Daemon(*CPU, SHARED) as daemon, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{daemon.folder}/relay")
        listener.listen()
        words = [f"{daemon.folder}/socket", f"@{daemon.folder}/1/0/0"]
        relay = ["/usr/bin/python3", "-c", RELAY, *words]
        with User(daemon, 54321).launch(relay, stdin=listener):
            server = f"--server=unix:{daemon.folder}/relay"
            usage = json.loads(run("gammactl", "usage", "--json", server).stdout)
        assert [row["tenant"] for row in usage["tenants"]] == ["user:54321"]


@needs_root
def test_a_user_sees_and_cancels_only_its_own_and_an_admin_all():
    with Daemon(*CPU, SHARED, "--admin-users=54323") as daemon:
        ada, bob, admin = (User(daemon, uid) for uid in (54321, 54322, 54323))
        with (
            ada.start("moments", **ENDLESS) as first,
            bob.start("sample", output="-", **ENDLESS) as second,
        ):
            ids = {row["tenant"]: row["id"] for row in running(admin, 2)}
            assert len(calls(daemon)) == 2
            assert [row["id"] for row in calls(ada)] == [ids["user:54321"]]
            assert [t["tenant"] for t in bob.json("usage")["tenants"]] == ["user:54322"]
            assert len(admin.json("usage")["tenants"]) == 4

            status, error = bob.ctl("cancel", ids["user:54321"])
            unknown = bob.ctl("cancel", "0" * 16)
            assert (status, error.replace(ids["user:54321"], "0" * 16)) == unknown
            assert status == 2 and len(calls(admin)) == 2
            assert admin.ctl("cancel", ids["user:54321"])[0] == 0
            assert bob.ctl("cancel", ids["user:54322"])[0] == 0
            assert ends_cancelled(first) and ends_cancelled(second)
        assert f'"user:54323" cancelled request {ids["user:54321"]}' in daemon.log


@needs_root
@pytest.mark.parametrize(
    "flags, sees_all",
    [([], True), (["--admin-users", ""], False), (["--config=c"], False)],
)
def test_root_is_an_admin_unless_the_list_says_otherwise(local, flags, sees_all):
    shutil.copy(BIN / "gammad", local)
    (local / "c").write_text("admin-users = []")
    subprocess.run(["chmod", "-R", "a+rwx", local], check=True)
    become = ["setpriv", "--reuid=54321", "--regid=4242", "--clear-groups"]
    with Daemon(
        *CPU,
        SHARED,
        *flags,
        listen=f"unix:{local}/s",
        through=["env", f"--chdir={local}", *become],
        program=local / "gammad",
    ) as daemon:
        assert len(User(daemon, 54322).json("usage")["tenants"]) == 1
        assert len(daemon.json("usage")["tenants"]) == (2 if sees_all else 1)
        assert len(User(daemon, 54321).json("usage")["tenants"]) == 3


@pytest.mark.parametrize("listen", [None, "127.0.0.1:0"])
def test_a_token_names_the_tenant_and_is_no_admin_on_any_address(tokens, listen):
    a, b = {"token_file": tokens / "a"}, {"token_file": tokens / "b"}
    with (
        Daemon(*CPU, f"--tokens={tokens}/tokens", listen=listen) as daemon,
        start(daemon, "moments", **a, **ENDLESS) as client,
    ):
        (row,) = running(daemon, **a)
        assert row["tenant"] == "token:a" and calls(daemon, **b) == []
        assert [t["tenant"] for t in daemon.json("usage", **b)["tenants"]] == [
            "token:b"
        ]
        assert cancel(daemon, row["id"], **b).returncode == 2
        assert cancel(daemon, row["id"], **a).returncode == 0
        assert ends_cancelled(client)


def test_nobody_on_tcp_is_an_admin(local):
    with (
        Daemon(*CPU, f"--listen=unix:{local}/s", listen="127.0.0.1:0") as daemon,
        start(daemon, "moments", **ENDLESS),
    ):
        assert running(daemon)[0]["tenant"] == "local"
        usage = run("gammactl", "usage", f"--server=unix:{local}/s").stdout
        assert ME in usage and "local" in usage
        assert ME not in daemon.ctl("usage").stdout


@pytest.mark.parametrize(
    "command, options",
    [
        ("moments", {}),
        ("histogram", {}),
        ("quantiles", {"probabilities": 0.5}),
        ("sample", {"output": "-", "transport": "grpc"}),
        ("sample", {"output": "-", "transport": "auto"}),
    ],
)
def test_cancel_ends_a_whole_request_and_frees_what_it_held(daemon, command, options):
    with start(daemon, command, **options, **ENDLESS) as client:
        (row,) = running(daemon)
        count = 2**44 if command == "quantiles" else 10**15  # That is the pilot.
        assert (row["work"], row["count"]) == (f"{command} gamma f64", count)
        assert row["progress"] == row["done"] / count and row["device_seconds"] > 0
        assert row["id"] in daemon.ctl("calls").stdout
        assert cancel(daemon, row["id"]).returncode == 0 and calls(daemon) == []
        assert ends_cancelled(client)
    assert cancel(daemon, row["id"]).returncode == 2
    wait_until(lambda: daemon.metric("memory_bytes") == 0, "the memory")


def test_a_summary_is_one_request_through_all_its_pieces(daemon):
    before = daemon.metric("requests_total", method="Moments")
    with start(daemon, "moments", offset=10**12, **ENDLESS):
        (first,) = running(daemon)
        wait_until(
            lambda: daemon.metric("requests_total", method="Moments") > before + 1,
            "two pieces",
        )
        (later,) = running(daemon)
    assert later["id"] == first["id"] and first["done"] < later["done"] < 10**12
    wait_until(lambda: calls(daemon) == [], "the request to be forgotten")


def test_a_cancel_on_one_daemon_ends_a_request_that_is_spread(daemon):
    with Daemon(*CPU) as other:
        both = f"--server={daemon.address},{other.address}"
        command = [*other.command("moments", **ENDLESS)]
        command[2] = both
        with Client(command, env=environment(), stderr=subprocess.PIPE) as client:
            assert running(daemon)[0]["id"] == (request := running(other)[0]["id"])
            assert "DAEMON" in run("gammactl", "calls", both).stdout
            assert cancel(other, request).returncode == 0
            assert ends_cancelled(client)
    wait_until(lambda: calls(daemon) == [], "the request to be forgotten")


def test_a_paused_client_that_resumes_is_still_cancelled(daemon, stock, pb):
    def stream(key):
        tag = [("gammad-request", f"{key} 0 {10**15}")]
        return stock.Sample(pb.SampleRequest(spec=ENDLESS), metadata=tag)

    first = stream("mine")
    next(first)
    assert cancel(daemon, running(daemon)[0]["id"]).returncode == 0
    refusal(ABORTED, list, first)
    refusal(ABORTED, list, stream("mine"))
    assert next(other := stream("another")).count > 0
    other.cancel()
    assert "must be a key" in refusal(
        grpc.StatusCode.INVALID_ARGUMENT, list, stream("two words")
    )
    wait_until(lambda: calls(daemon) == [], "the request to be forgotten")


def test_one_key_of_two_tenants_is_two_requests(connect, pb, tokens):
    with Daemon(*CPU, f"--tokens={tokens}/tokens") as daemon:
        streams = [
            connect(daemon).Sample(
                pb.SampleRequest(spec=ENDLESS),
                metadata=[
                    ("gammad-request", f"key 0 {10**15}"),
                    ("authorization", f"Bearer {token}"),
                ],
            )
            for token in (A, B)
        ]
        ids = {row["tenant"]: row["id"] for row in running(daemon, 2)}
        assert cancel(daemon, ids["token:a"]).returncode == 0
        refusal(ABORTED, list, streams[0])
        assert [row["id"] for row in calls(daemon)] == [ids["token:b"]]
        streams[1].cancel()


@pytest.mark.parametrize("text", ["1", "x" * 16, "0x" + "1" * 14, "\udcff\n"])
def test_a_malformed_id_is_bad_input(daemon, text):
    result = cancel(daemon, text)
    assert result.returncode == 2 and "16 hex digits" in result.stderr


ODD = 'é "x"\n\x1b[2J $(id) %s {}'


@pytest.mark.parametrize(
    "env, job",
    [
        ({"SLURM_JOB_ID": "4711", "PBS_JOBID": "1"}, "slurm:4711"),
        ({"PBS_JOBID": "12.head"}, "pbs:12.head"),
        ({"KUBERNETES_SERVICE_HOST": "x", "HOSTNAME": "sim-0"}, "pod:sim-0"),
        ({"GAMMAD_JOB": ODD, "SLURM_JOB_ID": "1"}, ODD),
        ({"GAMMAD_JOB": "\udcff" + "x" * 9000}, "\ufffd" + "x" * 199),
    ],
)
def test_the_job_is_a_label_and_stays_text(env, job):
    env = {"SLURM_JOB_ID": "", "PBS_JOBID": ""} | env
    with Daemon(*CPU, "--access-log", METRICS) as daemon:
        with start(daemon, "sample", env, output="-", **ENDLESS):
            (row,) = running(daemon)
            table = daemon.ctl("calls").stdout
        assert (row["job"], row["tenant"]) == (job, ME)
        assert len(table.splitlines()) == 2 and "\x1b" not in table + daemon.log
        assert all(line.startswith("[20") for line in daemon.log.splitlines())
        assert job not in daemon.scrape()


def test_usage_has_the_totals_of_the_metrics():
    with Daemon(*CPU, METRICS) as daemon:
        daemon.sample(**SPEC)
        daemon.moments(**SPEC)
        (usage,) = daemon.json("usage")["tenants"]
        assert (usage["tenant"], usage["samples"], usage["bytes"]) == (ME, 2000, 8000)
        assert usage["calls"] == daemon.metric("requests_total") - 1
        seconds = daemon.metric("tenant_device_seconds_total")
        assert usage["device_seconds"] == pytest.approx(seconds) and seconds > 0
        assert re.search(rf"^{ME} .* 2,000 ", daemon.ctl("usage").stdout, re.M)


def test_the_access_log_has_a_line_for_each_call_and_no_parameter(connect, pb, daemon):
    quiet = ["--access-log", "--log-format=json", METRICS]
    with Daemon(*CPU, *quiet) as logged:
        logged.moments(**SPEC)
        logged.sample(transport="shm", **SPEC)
        bad = pb.MomentsRequest(spec=SPEC | {"shape": -2.71828})
        refusal(grpc.StatusCode.INVALID_ARGUMENT, connect(logged).Moments, bad)
        lines = [json.loads(line)["message"] for line in logged.log.splitlines()]
        lines = [line for line in lines if line.startswith("call ")]
        assert len(lines) == logged.metric("requests_total")
        assert "71828" not in "".join(
            re.sub(r"(request|seconds)=\S+", "", x) for x in lines
        )
    expected = rf'call method=Moments status=OK tenant="{ME}" peer="uid \d+, pid \d+" '
    expected += r'job=".*" request="\w{16}" work="moments gamma f64" samples=1000 '
    assert any(re.match(expected, line) for line in lines)
    assert "status=INVALID_ARGUMENT" in lines[-1]
    daemon.moments(**SPEC)
    assert "method=" not in daemon.log


def test_refused_tokens_are_logged_at_a_bounded_rate(connect, pb, tokens):
    settings = [f"--tokens={tokens}/tokens", METRICS]
    with Daemon(*CPU, *settings, listen="127.0.0.1:0") as daemon:
        channel, wrong = connect(daemon).channel, "c" * 16
        for method in pb.DESCRIPTOR.services_by_name["Control"].methods:
            call = channel.unary_unary(f"/gammad.v1.Control/{method.name}")
            for _ in range(50):
                future = call.future(
                    b"", metadata=[("authorization", f"Bearer {wrong}")]
                )
                refusal(grpc.StatusCode.UNAUTHENTICATED, future.result)
        assert daemon.metric("requests_total", tenant="unauthenticated") == 150
        assert wrong not in daemon.log
        # Ten for each minute that the test has taken.
        lines = re.findall("refused credentials: ipv4:127.0.0.1", daemon.log)
        assert 10 <= len(lines) <= 10 * (1 + PATIENCE // 60) < 150


def test_check_config_tests_the_settings_and_starts_nothing(tokens, daemon):
    def check(*flags):
        before = sorted(tokens.iterdir())
        result = run("gammad", "--check-config", *flags, cwd=tokens)
        assert sorted(tokens.iterdir()) == before
        return result.returncode, result.stdout + result.stderr

    assert check("--listen=unix:s", "--tokens=tokens") == (
        0,
        "The settings are valid.\n",
    )
    assert check(f"--listen={daemon.address}")[0] == 0
    for flag, message in [
        ("--tokens=a", "a line is a name"),
        ("--tls-cert=a", "must both be given"),
        ("--admin-users=root,?", "no user's name"),
        ("--config=tokens", "is not TOML"),
    ]:
        status, text = check("--listen=unix:s", flag)
        assert status == 2 and message in text

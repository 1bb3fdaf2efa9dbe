"""Who can reach the daemon. Nothing here listens beyond loopback."""

import json
import os
import re
import shutil
import socket
import stat
import subprocess

import grpc
import pytest
from harness import BIN, METRICS, Daemon, environment, refusal, run, wait_until

pytestmark = pytest.mark.address

TCP = "127.0.0.1:0"
SPEC = {"shape": 2, "seed": 1, "count": 1000}
SECRET, OTHER = "s3cr3t-0123456789abcdef", "0ther-0123456789abcdef"
ODD_NAME = 'a"}9\\n{x=%s'


def certify(folder, name, signer=None, subject=None):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    command += f" -days 1 -keyout {name}.key -out {name}.pem"
    if signer:
        command += f" -CA {signer}.pem -CAkey {signer}.key"
        command += " -addext subjectAltName=IP:127.0.0.1"
    arguments = [*command.split(), "-subj", f"/CN={subject or name}"]
    subprocess.run(arguments, cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pki")
    for authority in ("ca", "ca2"):
        certify(folder, authority)
    for name, signer in [("server", "ca"), ("server2", "ca2"), ("stranger", "ca2")]:
        certify(folder, name, signer)
    certify(folder, "client", "ca", 'a "b"\nc')
    return folder


def tls(pki, name="server"):
    return [f"--tls-cert={pki}/{name}.pem", f"--tls-key={pki}/{name}.key"]


def status(daemon, **options):
    return daemon.ctl("moments", **SPEC, **options).returncode


def test_tls_needs_the_right_ca_and_follows_a_renewal(pki, tmp_path):
    def install(name):
        for suffix in ("pem", "key"):
            shutil.copy(pki / f"{name}.{suffix}", tmp_path / f"server.{suffix}")

    install("server")
    with Daemon("--devices=cpu", *tls(tmp_path), listen=TCP) as daemon:
        assert status(daemon, ca=pki / "ca.pem") == 0
        assert status(daemon, ca=pki / "ca2.pem") == status(daemon) == 3
        install("server2")
        wait_until(lambda: status(daemon, ca=pki / "ca2.pem") == 0, "the renewal")
        assert status(daemon, ca=pki / "ca.pem") == 3


def test_a_certificates_subject_is_a_tenant(pki):
    mutual = [*tls(pki), f"--tls-client-ca={pki}/ca.pem", METRICS]
    with Daemon("--devices=cpu", *mutual, listen=TCP) as daemon:
        for name, expected in [("client", 0), ("stranger", 3)]:
            files = {"cert": pki / f"{name}.pem", "key": pki / f"{name}.key"}
            assert status(daemon, ca=pki / "ca.pem", **files) == expected
        assert status(daemon, ca=pki / "ca.pem") == 3
        assert daemon.metric("samples_total", tenant=r"cert:CN=a \"b\"\0Ac") == 1000
        assert "refused credentials: gRPC" in daemon.log


def test_tokens_name_tenants_reload_and_stay_secret(pki, tmp_path):
    tokens, mine = tmp_path / "tokens", tmp_path / "mine"
    tokens.write_text(f"\ufeff# Ours\r\n\r\n{ODD_NAME}\t{SECRET}  # note\r\n")
    mine.write_text(f"{SECRET}\r\n")
    client = {"ca": pki / "ca.pem", "token_file": mine}
    settings = [*tls(pki), f"--tokens={tokens}", "--log-format=json", METRICS]
    with Daemon("--devices=cpu", *settings, listen=TCP) as daemon:
        assert status(daemon, **client) == 0
        assert daemon.metric("samples_total", tenant="token:" + ODD_NAME) == 1000
        nameless = daemon.ctl("devices", ca=pki / "ca.pem")
        assert nameless.returncode == 3 and "--token-file" in nameless.stderr

        tokens.write_text(f"broken {SECRET} {OTHER}\n")
        wait_until(
            lambda: status(daemon, **client) or "old tokens" in daemon.log, "a look"
        )
        assert status(daemon, **client) == 0
        tokens.write_text(f"new {OTHER}")
        wait_until(lambda: status(daemon, **client) == 3, "the revocation")
        mine.write_text(f"new {OTHER}")
        assert status(daemon, **client) == 0
        assert all(json.loads(line)["message"] for line in daemon.log.splitlines())
        assert all(text not in daemon.log + daemon.scrape() for text in (SECRET, OTHER))


def test_every_call_needs_the_token_but_health_and_the_socket(connect, pb, tmp_path):
    (tmp_path / "tokens").write_text(f"a {SECRET}")
    local = f"unix:{tmp_path}/s"
    settings = [f"--tokens={tmp_path}/tokens", f"--listen={local}"]
    with Daemon("--devices=cpu", *settings, listen=TCP) as daemon:
        stock = connect(daemon)
        for wrong in ([], [("authorization", f"Bearer {OTHER}")]):
            for method in pb.DESCRIPTOR.services_by_name["Sampler"].methods:
                call = stock.channel.stream_stream(f"/gammad.v1.Sampler/{method.name}")
                replies = call(iter([b""]), metadata=wrong)
                refusal(grpc.StatusCode.UNAUTHENTICATED, list, replies)
        assert stock.serving()
        assert run("gammactl", "devices", "--server", local).returncode == 0


# With a device that cannot exist, a daemon that got past the check still stops
# before it listens.
@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "127.0.0.1.example"])
def test_beyond_loopback_needs_encryption_and_authentication(pki, tmp_path, host):
    (tmp_path / "tokens").write_text(f"a {SECRET}")
    tokens = [f"--tokens={tmp_path}/tokens"]

    def start(*flags):
        return run("gammad", "--devices=cpu:9", *flags, cwd=tmp_path)

    for half in ([], tls(pki), tokens):
        result = start(f"--listen={host}:7411", *half)
        assert result.returncode == 2 and "--insecure" in result.stderr
    result = start("--listen=unix:s", f"--metrics={host}:9411")
    assert result.returncode == 2 and "--insecure-metrics" in result.stderr
    for whole in (["--insecure"], tls(pki) + tokens):
        assert "devices has cpu:9" in start(f"--listen={host}:7411", *whole).stderr


@pytest.mark.parametrize(
    "name", ["tokens", "tls-cert", "tls-key", "tls-client-ca", "config"]
)
def test_an_empty_value_never_turns_a_protection_off(tmp_path, name):
    def refused(*flags, **env):
        safe = ["--listen=unix:s", "--devices=cpu:9"]
        result = run("gammad", *flags, *safe, env=env, cwd=tmp_path)
        return result.returncode == 2 and re.search(f"{name}.* empty", result.stderr)

    assert refused(f"--{name}", "") and refused(f"--{name}=")
    assert refused(**{"GAMMAD_" + name.upper().replace("-", "_"): ""})
    if name != "config":
        (tmp_path / "c").write_text(f'{name} = ""')
        assert refused("--config=c")


def test_an_empty_variable_yields_to_the_files_tokens(connect, pb, tmp_path):
    (tmp_path / "tokens").write_text(f"a {SECRET}")
    (tmp_path / "c").write_text(f'tokens = "{tmp_path}/tokens"')
    settings = ["--devices=cpu", f"--config={tmp_path}/c"]
    with Daemon(*settings, listen=TCP, env={"GAMMAD_TOKENS": ""}) as daemon:
        assert status(daemon) == 3


@pytest.mark.parametrize(
    "name, address", [("insecure", "listen"), ("insecure-metrics", "metrics")]
)
def test_an_empty_value_never_turns_a_switch_on(tmp_path, name, address):
    def start(*flags, **env):
        exposed = [f"--{address}=0.0.0.0:7411", "--devices=cpu:9"]
        env |= {"GAMMAD_LISTEN": "unix:s"}
        return run("gammad", *flags, *exposed, env=env, cwd=tmp_path).returncode

    (tmp_path / "c").write_text(f'{name} = ""')
    assert start(f"--{name}") == 3
    assert start(f"--{name}=") == start("--config=c") == 2
    assert start(**{"GAMMAD_" + name.upper().replace("-", "_"): ""}) == 2


def test_an_empty_ca_does_not_make_a_client_drop_tls(daemon):
    with Daemon("--devices=cpu", listen=TCP) as plain:
        server = f"--server={plain.address}"
        for result in (
            run("gammactl", "devices", server, "--ca", ""),
            run("gammactl", "devices", server, "--use-proxy="),
            run("gammactl", "devices", server, env={"GAMMAD_CA": ""}),
        ):
            assert result.returncode == 2 and "empty" in result.stderr
    # A unix socket has no TLS to lose.
    env = {"GAMMAD_SERVER": daemon.address, "GAMMAD_CA": ""}
    assert run("gammactl", "devices", env=env).returncode == 0


def test_bad_credentials_are_named_without_being_shown(pki, tmp_path):
    for name, text in {"short": "a b", "turned": f"{SECRET}{SECRET} {OTHER}"}.items():
        (tmp_path / name).write_text(text)
    for flags, message in [
        (tls(pki)[:1], "must both be given"),
        ([tls(pki)[0], tls(pki, "client")[1]], "is not the unencrypted PEM key"),
        (tls(tmp_path), "No such file"),
        ([*tls(pki), "--tls-client-ca=short"], "not a PEM file"),
        (["--tokens=short"], "line 1: a token has 16 to"),
        (["--tokens=turned"], "line 1: a line is a name, then a token"),
    ]:
        result = run("gammad", f"--listen={TCP}", *flags, cwd=tmp_path)
        assert result.returncode == 2 and message in result.stderr
        assert SECRET not in result.stderr


def test_clients_ignore_proxies_unless_asked():
    with (
        socket.create_server(("127.0.0.1", 0)) as proxy,
        Daemon("--devices=cpu", listen=TCP) as daemon,
    ):
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = dict.fromkeys(["grpc_proxy", "https_proxy", "http_proxy"], url)
        env |= {"no_proxy": "", "no_grpc_proxy": "", "GAMMAD_SERVER": daemon.address}
        assert run("gammactl", "devices", env=env).returncode == 0
        asked = [BIN / "gammactl", "devices", "--use-proxy", "--retry-for=0"]
        with subprocess.Popen(asked, env=environment(**env)), proxy.accept()[0] as peer:
            assert peer.recv(100).startswith(b"CONNECT " + daemon.address.encode())


KNOCK = """
import socket, sys
s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
s.connect(sys.argv[1].replace("@", chr(0)))
print(len(s.recv(100)) > 8)
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
def test_a_group_can_be_let_in_and_nobody_else(daemon, connect, pb):
    def gets_lease(name, groups):
        other = {"user": 54321, "group": 54321, "extra_groups": groups, "cwd": "/"}
        # That user may not be able to run our own Python.
        knock = ["/usr/bin/python3", "-c", KNOCK, name]
        return subprocess.run(knock, capture_output=True, **other).stdout == b"True\n"

    def abstract(of):
        return connect(of).ListDevices(pb.ListDevicesRequest()).descriptor_socket

    assert not gets_lease(abstract(daemon), [4242])
    path = daemon.folder / "group/s"
    daemon.folder.chmod(0o711)
    with Daemon(
        "--devices=cpu", "--socket-group=4242", listen=f"unix:{path}"
    ) as shared:
        assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_gid) == (0o660, 4242)
        for name in (f"{path}.fd", abstract(shared)):
            assert gets_lease(name, [7, 4242]) and not gets_lease(name, [7])

"""The release's config files and environment variables mean what they meant."""

import grp
import json
import os
import re
import subprocess
import tempfile

import interfaces
import pytest
from harness import PATIENCE, Daemon, environment, flags
from planting import wrapper
from release import SOURCE, attempt, output
from transcripts import differences

TOKEN = "0123456789abcdef-released"


@pytest.fixture(scope="module")
def credentials(tmp_path_factory):
    """One certificate that serves as the CA, the daemon's and the client's."""
    folder = tmp_path_factory.mktemp("credentials")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
        "-keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    output(*command.split(), cwd=folder)
    for name, text in [("tokens", f"team {TOKEN}\n"), ("token", TOKEN)]:
        (folder / name).touch(0o600)
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def settings(released, credentials):
    """A value for each of the released daemon's settings."""
    values = {
        "listen": ["127.0.0.1:0"],
        "devices": ["cpu"],
        "threads": 3,
        "until-eof": False,
        "ignore-signals": False,
        "memory": "1.5GiB",
        "max-calls": 100,
        "tenant-memory": "64MiB",
        "tenant-calls": 10,
        "stall-timeout": 12.5,
        "hang-timeout": 40,
        "probe-interval": 1,
        "grace": 0.5,
        "socket-group": grp.getgrgid(os.getgid()).gr_name,
        "tls-cert": f"{credentials}/cert",
        "tls-key": f"{credentials}/key",
        "tls-client-ca": f"{credentials}/cert",
        "tokens": f"{credentials}/tokens",
        "insecure": False,
        "insecure-metrics": False,
        "metrics": "127.0.0.1:0",
        "log-format": "json",
        "log-level": "debug",
    }
    declared = interfaces.flags(output(released.program("gammad"), "--help"))
    others = {"-h", "--help", "--version", "--config"}
    assert {f"--{name}" for name in values} == declared.keys() - others
    return values


def variable(setting):
    return "GAMMAD_" + setting.upper().replace("-", "_")


def write_config(path, values):
    # JSON's strings, numbers, truth values and lists are also TOML's.
    path.write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in values.items()))
    return path


def behaviour(gammad, gammactl, credentials, *arguments, env=None):
    """What can be seen of a daemon's settings, by a client that only has variables."""
    files = {"CA": "cert", "CERT": "cert", "KEY": "key", "TOKEN_FILE": "token"}
    client = {f"GAMMAD_{name}": credentials / file for name, file in files.items()}
    with Daemon(*arguments, env=env, program=gammad, listen="127.0.0.1:0") as daemon:
        client["GAMMAD_SERVER"] = daemon.address
        node = json.loads(output(gammactl, "devices", "--json", **client))
        found = {
            "devices": [device["id"] for device in node["devices"]],
            "threads": re.findall(r"(\d+) threads", node["devices"][0]["name"]),
            "memory": node["memory_budget"],
            "JSON log": all(line[0] == "{" for line in daemon.log.splitlines()),
            "metrics": "/metrics" in daemon.log and "gammad_" in daemon.scrape(),
        }
        for name in ("GAMMAD_CA", "GAMMAD_TOKEN_FILE"):
            fewer = {key: value for key, value in client.items() if key != name}
            result = attempt(gammactl, "devices", "--retry-for=0", **fewer)
            found[f"status without {name}"] = result.returncode
    return found


@pytest.fixture(scope="module")
def config(settings, tmp_path_factory):
    # The release also took underscores for dashes.
    values = {k.replace("tenant-", "tenant_"): v for k, v in settings.items()}
    return write_config(tmp_path_factory.mktemp("config") / "gammad.toml", values)


@pytest.fixture(scope="module")
def expected(released, credentials, config):
    programs = released.program("gammad"), released.program("gammactl")
    found = behaviour(*programs, credentials, f"--config={config}")
    assert found["threads"] == ["3"] and found["JSON log"] and found["metrics"]
    return found


def test_a_config_file_means_the_same(expected, today, credentials, config):
    programs = today.program("gammad"), today.program("gammactl")
    found = behaviour(*programs, credentials, env={"GAMMAD_CONFIG": config})
    assert not differences(expected, found)


def test_the_same_settings_as_variables(expected, today, credentials, settings):
    env = {
        variable(name): value[0] if isinstance(value, list) else value
        for name, value in settings.items()
    }
    programs = today.program("gammad"), today.program("gammactl")
    assert not differences(expected, behaviour(*programs, credentials, env=env))


def test_a_setting_with_a_new_meaning_is_caught(
    expected, released, credentials, config, tmp_path
):
    body = 'exec "$real" "$@" --memory=1500MiB'
    planted = wrapper(released.program("gammad"), tmp_path / "gammad", body)
    gammactl = released.program("gammactl")
    found = behaviour(planted, gammactl, credentials, f"--config={config}")
    assert [each.split()[0] for each in differences(expected, found)] == ["/memory"]


def start(*command, cwd=None, **env):
    """Runs a daemon with --until-eof until it listens. Gives its status and its log."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=cwd, env=environment(**env), stdin=pipe, stderr=pipe, text=True
    ) as daemon:
        log = ""
        while "is listening on" not in log and (line := daemon.stderr.readline()):
            log += line
        log += daemon.communicate(timeout=PATIENCE)[1]
    return daemon.returncode, log


def test_the_packaged_config_file_opens(today, tmp_path):
    text = (SOURCE / "deploy/systemd/gammad.toml").read_text()
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        text = text.replace("/run/gammad", folder).replace('"gammad"', str(os.getgid()))
        (tmp_path / "gammad.toml").write_text(text)
        options = flags(config=tmp_path / "gammad.toml", devices="cpu", until_eof=True)
        status, log = start(today.program("gammad"), *options)
    assert status == 0 and f"unix:{folder}/gammad.sock" in log


def ignored_variables(gammad, settings, work):
    """The settings whose variable can hold nonsense without the daemon refusing it."""
    # A variable overrides the file. A daemon that does start ends at once.
    base = {"listen": "127.0.0.1:0", "devices": "cpu", "until-eof": True}
    config = write_config(work / "base.toml", base)
    return [
        variable(name)
        for name in settings
        if start(
            gammad, f"--config={config}", cwd=work, **{variable(name): "non/sense"}
        )[0]
        != 2
    ]


def test_the_daemon_still_reads_each_variable(today, settings, tmp_path):
    assert not ignored_variables(today.program("gammad"), settings, tmp_path)


def test_an_ignored_variable_is_caught(released, settings, tmp_path):
    body = 'unset GAMMAD_GRACE; exec "$real" "$@"'
    planted = wrapper(released.program("gammad"), tmp_path / "gammad", body)
    assert ignored_variables(planted, settings, tmp_path) == ["GAMMAD_GRACE"]


def test_clients_still_read_their_switches(released, today, compiled_then, tmp_path):
    def statuses(version):
        env = version.env | {"GAMMAD_SERVER": f"unix:{tmp_path}/none"}
        program = [compiled_then / "checkpoint_c", tmp_path / "position"]
        falling_back = attempt(*program, GAMMAD_FALLBACK=1, **env)
        refusing = attempt(*program, GAMMAD_FALLBACK=1, GAMMAD_USE_PROXY="maybe", **env)
        return falling_back.returncode, "GAMMAD_USE_PROXY" in refusing.stderr

    assert statuses(released) == statuses(today) == (0, True)


def test_a_job_gets_the_same_variables(released, today):
    def variables(version):
        command = [version.program("gammad-run"), "--scheduler=none"]
        printed = output(*command, "--set", "devices=cpu", "--", "env")
        return set(re.findall(r"^(GAMMAD_\w+)=", printed, re.M))

    assert "GAMMAD_NODES" in (then := variables(released))
    assert then <= variables(today)

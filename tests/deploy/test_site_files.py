"""The installed man pages, completion and modulefile, in the tools that read them."""

import re
import subprocess

import pytest
from harness import BUILD, environment, run

pytestmark = pytest.mark.deploy

PROGRAMS = ["gammad", "gammactl", "gammad-run"]


def output(*command, **env):
    result = subprocess.run(
        command, env=environment(**env), capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    output("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def flags_in_help(program, *command):
    text = run(program, *command, "--help").stdout
    return set(re.findall(r"^ {2,10}(?:-\w, *)?(--[a-z][\w-]*)", text, re.M))


def complete(prefix, *words):
    script = """source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        [[ $(complete -p "$1") =~ -F.([^ ]+) ]]
        "${BASH_REMATCH[1]}" "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"
    """
    file = prefix / "share/bash-completion/completions" / words[0]
    return set(output("bash", "-c", script, "-", file, *words).split())


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_man_page_and_the_completion_have_every_flag(prefix, program):
    page = output("man", "--warnings", "-M", prefix / "share/man", program, LC_ALL="C")
    commands = {word for word in complete(prefix, program, "") if word[0] != "-"}
    assert ("cancel" in commands) == (program == "gammactl")
    for command in [[], *([name] for name in commands)]:
        flags = flags_in_help(program, *command)
        assert flags and complete(prefix, program, *command, "--") == flags
        assert flags <= set(re.findall(r"--[\w-]+", page))
        assert " ".join([program, *command]) in page
    assert "--describe-flags" not in page and "--trial" not in page


def test_completion_knows_a_flags_values(prefix):
    assert complete(prefix, "gammad", "--log-format", "") == {"text", "json"}
    assert complete(prefix, "gammad", "--log-format", "=", "j") == {"json"}
    assert complete(prefix, "gammactl", "--server", "x", "ca") == {"calls", "cancel"}
    assert complete(prefix, "gammactl", "sample", "--output", "") == set()
    assert complete(prefix, "gammad-run", "--", "") == set()


def test_the_module_finds_a_moved_prefix_even_through_a_link(prefix, tmp_path):
    (tmp_path / "gammad").mkdir()
    (tmp_path / "gammad/1").symlink_to(*prefix.glob("share/modulefiles/gammad/*"))
    script = """eval "$(modulecmd bash load gammad)"
        command -v gammactl; man -w gammactl; pkg-config --exists gammad-c && echo found
    """
    for folder in (prefix / "share/modulefiles", tmp_path):
        assert output("bash", "-c", script, MODULEPATH=folder).splitlines() == [
            f"{prefix}/bin/gammactl",
            f"{prefix}/share/man/man1/gammactl.1",
            "found",
        ]


def test_the_alerts_and_the_dashboard_are_installed(prefix):
    names = {path.name for path in (prefix / "share/gammad/monitoring").iterdir()}
    assert names == {"alerts.yaml", "dashboard.json"}

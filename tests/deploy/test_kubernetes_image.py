"""What can be known of deploy/Containerfile without a container engine."""

import re
import subprocess
from fnmatch import fnmatch
from pathlib import Path

import pytest
import yaml
from harness import BIN, ROOT
from kube_cluster import CHART

pytestmark = pytest.mark.deploy

LAST_STAGE = (ROOT / "deploy/Containerfile").read_text().split("\nFROM ")[-1]


def output(*command):
    return subprocess.check_output(command, text=True, cwd=ROOT)


def with_dependencies(packages):
    table = output("dpkg-query", "--show", "-f=${Package} ,${Depends},${Pre-Depends}\n")
    depends = dict(line.split(" ", 1) for line in table.splitlines())
    assert set(packages) <= depends.keys()
    found = set()
    # A virtual package has no entry, and no files.
    while packages := (set(packages) & depends.keys()) - found:
        found |= packages
        packages = re.findall(r",\s*([\w.+-]+)", "".join(map(depends.get, packages)))
    return found


def test_the_last_stage_installs_every_library_that_the_programs_link():
    listed = re.search(r"--no-install-recommends(.*?)&&", LAST_STAGE, re.S)[1]
    packages = listed.replace("\\", "").split()
    files = output("dpkg", "--listfiles", *with_dependencies(packages)).splitlines()
    headers = output("readelf", "--dynamic", BIN / "gammad", BIN / "gammactl")
    linked = set(re.findall(r"NEEDED.*\[(.*)\]", headers))
    opened = {"libze_loader.so.1", "libze_intel_gpu.so.1"}
    # For some, only ldconfig makes the link with the short version.
    names = {re.sub(r"(\.so\.\d+)\..*", r"\1", Path(file).name) for file in files}
    assert linked and linked | opened <= names | {Path(file).name for file in files}


def test_the_image_has_the_charts_user():
    user = yaml.safe_load((CHART / "values.yaml").read_text())["user"]
    assert f"\nUSER {user}:{user}\n" in LAST_STAGE


def test_the_ignore_file_keeps_out_no_source():
    lines = (ROOT / "deploy/Containerfile.dockerignore").read_text().splitlines()
    ignored = {
        path
        for path in output("git", "ls-files").splitlines()
        for line in lines
        if fnmatch(path.split("/")[0], line) or fnmatch(f"/{path}", line)
    }
    assert ignored and all(path.startswith((".", "tests/")) for path in ignored)

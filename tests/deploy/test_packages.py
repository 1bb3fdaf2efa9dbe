"""The tarball and the Debian package, as CPack makes them from the build."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import tomllib
from harness import BUILD, PATIENCE, ROOT, environment

pytestmark = pytest.mark.deploy

PROGRAMS = ["gammactl", "gammad", "gammad-run"]
EXPERIMENT = "libexec/gammad/reference_experiment"
UNIT = "usr/lib/systemd/system/gammad.service"
SETTINGS = "etc/gammad/gammad.toml"
# What the tarball leaves to the machine.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|gcc_s|stdc\+\+))\.so")


def attempt(*command, **env):
    return subprocess.run(
        list(map(str, command)),
        env=environment(**env),
        cwd="/",
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def output(*command, **env):
    result = attempt(*command, **env)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def libraries(binary, **env):
    found = re.findall(r"(\S+) => (.+) \(0x", output("ldd", binary, **env))
    return {name: Path(path).resolve() for name, path in found}


def assert_experiment_passes(prefix):
    assert sorted(path.name for path in (prefix / "bin").iterdir()) == PROGRAMS
    printed = output(prefix / "bin/gammad-run", "--", prefix / EXPERIMENT)
    assert "Passed" in printed


def pack(factory, generator, pattern):
    folder = factory.mktemp(generator)
    config = BUILD / "CPackConfig.cmake"
    output("cpack", "--config", config, "-G", generator, "-B", folder)
    (package,) = folder.glob(pattern)
    return package


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    tarball = pack(tmp_path_factory, "TGZ", "*.tar.gz")
    folder = tmp_path_factory.mktemp("any where")
    output("tar", "-xf", tarball, "-C", folder, "--strip-components=1")
    return folder


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    return pack(tmp_path_factory, "DEB", "*.deb")


@pytest.fixture(scope="module")
def unpacked(deb, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    output("dpkg-deb", "--extract", deb, folder)
    return folder


def test_the_tarball_runs_the_reference_experiment(prefix):
    assert_experiment_passes(prefix)


def test_the_tarball_loads_its_own_libraries_whatever_a_module_sets(prefix):
    module = libraries(BUILD / "bin/gammad")["libcrypto.so.3"].parent
    binaries = [*prefix.glob("bin/*"), prefix / EXPERIMENT]
    used = {
        path
        for binary in [*binaries, *prefix.rglob("libgammad.so")]
        for name, path in libraries(binary, LD_LIBRARY_PATH=module).items()
        if not SYSTEM.match(name)
    }
    assert used == set(prefix.glob("lib*/gammad/lib*"))
    assert not any(path.name.startswith(("libze_loader", "libcuda")) for path in used)


def test_the_symbol_check_knows_what_debians_build_needs(prefix, tmp_path):
    check = ROOT / "deploy/conda/check-symbols.sh"
    result = attempt(check, "2.31", prefix / "bin")
    assert result.returncode == 1
    assert "gammad needs GLIBC_2.34 of libc.so.6" in result.stderr
    assert "gammad needs libstdc++.so.6, which is not there" in result.stderr
    shutil.copy("/bin/true", tmp_path)
    assert "need glibc 2.34." in output(check, "2.34", tmp_path)
    shutil.copy("/bin/true", tmp_path / "libze_loader.so.1")
    assert "must be the site's own" in attempt(check, "2.34", tmp_path).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--into"], "needs a value"),
        (["--jobs", "0"], "positive number"),
        (["--prefix=/opt"], "no option --prefix"),
        (["--into", "{}"], "holds other files"),
        (["--into", "{}/a b"], "plainer path"),
        (["--into", "{}/new", "--level-zero-headers", "{}"], "--without-level-zero"),
    ],
)
def test_the_rootless_build_refuses_bad_options(arguments, message, tmp_path):
    (tmp_path / "mine").touch()
    words = [word.format(tmp_path) for word in arguments]
    result = attempt(ROOT / "deploy/conda/build.sh", *words)
    assert result.returncode == 2 and message in result.stderr
    assert os.listdir(tmp_path) == ["mine"]


def test_the_quickstart_names_the_rootless_route_without_apt(tmp_path):
    for tool in ("bash", "dirname", "head", "ls", "nproc", "realpath", "uname"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    script = ROOT / "deploy/quickstart.sh"
    nothing = {"PATH": tmp_path, "MAMBA_EXE": "", "CONDA_EXE": ""}
    result = attempt(script, "--without-level-zero", **nothing)
    assert result.returncode == 2
    assert "deploy/conda/build.sh: it needs micromamba" in result.stderr


def test_the_deb_runs_the_reference_experiment(unpacked):
    assert_experiment_passes(unpacked / "usr")


def test_the_deb_depends_on_libraries_and_carries_none(deb, unpacked):
    depends = output("dpkg-deb", "--field", deb, "Depends")
    assert all(name in depends for name in ("libc6 (>=", "libgrpc++", "libhwloc"))
    assert "-dev" not in depends and "libze" not in depends
    assert all(path.name.startswith("libgammad.") for path in unpacked.rglob("*.so*"))
    for line in output("dpkg-deb", "--contents", deb).splitlines():
        assert re.match(r"(lrwxrwxrwx|[-d]rw.r-.r-.) root/root ", line)


def test_an_upgrade_keeps_the_settings_and_a_purge_removes_them(deb, tmp_path):
    (tmp_path / "var/lib/dpkg").mkdir(parents=True)
    forced = "--force-script-chrootless,depends"
    dpkg = ["dpkg", f"--root={tmp_path}", f"--log={tmp_path}/log", forced]
    enabled = tmp_path / "etc/systemd/system/multi-user.target.wants/gammad.service"

    output(*dpkg, "--install", deb)
    assert enabled.is_symlink()
    groups = (tmp_path / "etc/group").read_text()
    assert re.search(r"^gammad:", groups, re.M)
    assert re.search(r"^render:.*:gammad$", groups, re.M)

    (tmp_path / SETTINGS).write_text("threads = 1\n")
    enabled.unlink()
    output(*dpkg, "--install", deb)
    assert (tmp_path / SETTINGS).read_text() == "threads = 1\n"
    assert not enabled.is_symlink()

    output(*dpkg, "--purge", "gammad")
    assert not list(tmp_path.glob("[eu]*/**/gammad*"))


def test_the_unit_verifies_and_is_hardened(unpacked, tmp_path):
    root = shutil.copytree(unpacked, tmp_path / "root", symlinks=True)
    for name in ("sysinit.target", "modprobe@.service"):
        shutil.copy(f"/lib/systemd/system/{name}", (root / UNIT).parent)
    analyze = ["systemd-analyze", f"--root={root}", "--recursive-errors=no"]
    result = attempt(*analyze, "verify", "--man=no", root / UNIT)
    assert result.returncode == 0 and "gammad" not in result.stderr, result.stderr
    (root / "usr/bin/gammad").unlink()
    assert attempt(*analyze, "verify", "--man=no", root / UNIT).returncode != 0

    # An exposure of at most 2.0 in 10. A unit with no sandbox has 9.6.
    output(
        "systemd-analyze", "security", "--offline=yes", "--threshold=20", root / UNIT
    )


def test_the_units_command_serves_within_its_system_calls(unpacked, tmp_path):
    unit = dict(re.findall(r"^(\w+)=(.*)$", (unpacked / UNIT).read_text(), re.M))
    settings = tomllib.loads((unpacked / SETTINGS).read_text())
    assert settings["socket-group"] == unit["User"]
    assert settings["listen"] == [f"unix:/run/{unit['RuntimeDirectory']}/gammad.sock"]

    def calls(name):
        if not name.startswith("@"):
            return {name}
        listing = output("systemd-analyze", "syscall-filter", name)
        return set().union(*map(calls, re.findall(r"^ +([@\w-]+)$", listing, re.M)))

    trace, address = tmp_path / "trace", f"unix:{tmp_path}/s"
    command = unit["ExecStart"].replace("/usr", f"{unpacked}/usr")
    command = command.replace("/etc", f"{unpacked}/etc").split()
    # This machine has neither that folder nor that group.
    command += [f"--listen={address}", "--socket-group=root", "--until-eof"]
    with subprocess.Popen(
        ["strace", "--follow-forks", "--output", trace, *command],
        env=environment(),
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as daemon:
        assert any("is listening on" in line for line in daemon.stderr)
        draw = ["sample", "--shape=2", "--count=1e6", f"--output={tmp_path}/x.npy"]
        output(unpacked / "usr/bin/gammactl", *draw, GAMMAD_SERVER=address)
    assert daemon.returncode == 0
    made = set(re.findall(r"^\d+ +(\w+)\(", trace.read_text(), re.M))
    assert "memfd_create" in made and not made - calls(unit["SystemCallFilter"])

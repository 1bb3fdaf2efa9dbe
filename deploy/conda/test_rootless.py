"""What only the rootless build promises. test.sh runs this, with its wheel."""

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path

import gammad
import pytest
from harness import BUILD, PATIENCE, ROOT, cuda, environment, level_zero

FOLDER = Path(os.environ["GAMMAD_ROOTLESS"])
PROGRAMS = ["gammad", "gammactl", "gammad-run"]
SCRIPTS = Path(sys.executable).parent
EXAMPLES = ROOT / "examples"
DRAW = ["sample", "--shape=0.7", "--count=1e6", "--seed=42", "--output"]


def output(*command, **env):
    result = subprocess.run(
        list(map(str, command)),
        env=environment(**env),
        cwd="/",
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def with_daemon(programs, *command, **env):
    return output(ROOT / "deploy/with-daemon.sh", programs, *command, **env)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    (tarball,) = FOLDER.glob("dist/*.tar.gz")
    output("tar", "-xf", tarball, "-C", folder, "--strip-components=1")
    return folder


@pytest.fixture(scope="module")
def debians_draw(tmp_path_factory):
    path = tmp_path_factory.mktemp("debian") / "x.npy"
    with_daemon(BUILD / "bin", BUILD / "bin/gammactl", *DRAW, path)
    return path.read_bytes()


def test_the_programs_give_debians_bits_on_the_oldest_glibc(
    prefix, debians_draw, tmp_path
):
    (old,) = FOLDER.glob("env/*/sysroot/lib64")
    (linker,) = old.glob("ld-linux*")
    loader = f"{linker} --inhibit-cache --library-path {old}"
    for name in PROGRAMS:
        program = f"{loader} {prefix}/bin/{name}"
        (tmp_path / name).write_text(f'#!/bin/sh\nexec {program} "$@"\n')
        (tmp_path / name).chmod(0o755)
        loaded = output(*loader.split(), "--list", prefix / "bin" / name)
        assert f"{old}/libc.so.6" in loaded and " => /lib" not in loaded
        assert output(tmp_path / name, "--help")
    with_daemon(tmp_path, tmp_path / "gammactl", *DRAW, tmp_path / "x.npy")
    assert (tmp_path / "x.npy").read_bytes() == debians_draw


def test_the_launcher_of_each_runs_the_reference_experiment(prefix):
    experiment = prefix / "libexec/gammad/reference_experiment"
    for programs in (prefix / "bin", SCRIPTS):
        assert "Passed" in output(programs / "gammad-run", "--", experiment)
    assert "Passed" in output(sys.executable, EXAMPLES / "reference_experiment.py")


def test_the_wheels_daemon_uses_the_sites_loader(monkeypatch):
    for name, value in level_zero(ZE_AFFINITY_MASK="0").items():
        monkeypatch.setenv(name, str(value))
    with gammad.local("ze,cpu") as client:
        on_tile, on_cpu = (
            client.gamma(0.7, size=10**5, seed=42, devices=device)
            for device in ("ze:0", "cpu")
        )
        assert on_tile.tobytes() == on_cpu.tobytes()
        children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        maps = "".join(Path(f"/proc/{pid}/maps").read_text() for pid in children)
    (loader,) = set(re.findall(r"/\S*libze_loader\S*", maps))
    assert loader.startswith("/usr/lib/") and str(FOLDER / "env") not in maps


def test_the_wheel_needs_only_nvidias_driver():
    """The stand-in runs the PTX of conda-forge's nvcc, in this process."""
    script = ROOT / "tests/gpu/check_arrays.py"
    env = cuda(PYTHONPATH=ROOT / "tests/support/stand_ins")
    assert "passed" in output(sys.executable, script, "cupy", "cuda", **env)


@pytest.mark.parametrize(
    "imports",
    [
        "import grpc, gammad",
        "import gammad, grpc",
        # As PyTorch does.
        "ctypes.CDLL('libstdc++.so.6', ctypes.RTLD_GLOBAL); import grpc, gammad",
        # As conda-forge's grpcio does: it is the very library that the wheel copied.
        f"ctypes.CDLL('{FOLDER}/env/lib/libgrpc.so').grpc_init(); import gammad, grpc",
    ],
    ids=["after", "before", "global", "twin"],
)
def test_the_wheel_shares_a_process_with_grpcio(imports, debians_draw):
    script = f"""
import ctypes, os
{imports}
import hashlib
channel = grpc.insecure_channel(os.environ["GAMMAD_SERVER"])
check = channel.unary_unary("/grpc.health.v1.Health/Check")
assert check(b"") == bytes([8, 1])
x = gammad.connect().gamma(0.7, size=10**6, seed=42, devices="cpu")
assert check(b"") == bytes([8, 1])
print(hashlib.sha256(x).hexdigest())
"""
    printed = with_daemon(SCRIPTS, sys.executable, "-c", script)
    assert printed.strip() == hashlib.sha256(debians_draw[-8 * 10**6 :]).hexdigest()


def test_the_sites_compilers_link_the_library(prefix, tmp_path):
    where = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    output("gcc", EXAMPLES / "checkpoint.c", *where, "-lgammad", "-o", tmp_path / "c")
    assert with_daemon(prefix / "bin", tmp_path / "c", tmp_path / "position")

    (tmp_path / "main.cc").write_text("""
#include <iostream>
#include "gammad/gammad.hpp"
int main() {
  const auto client = gammad::Client::Connect();
  std::cout << client->Moments({.shape = 2, .count = 1000})->moments.count;
}""")
    (tmp_path / "CMakeLists.txt").write_text("""
cmake_minimum_required(VERSION 3.25)
project(simulation CXX)
find_package(gammad REQUIRED)
add_executable(main main.cc)
target_link_libraries(main gammad::client)
""")
    paths = f"-DCMAKE_PREFIX_PATH={prefix};{FOLDER}/env"
    output("cmake", "-G", "Ninja", "-S", tmp_path, "-B", tmp_path / "build", paths)
    output("cmake", "--build", tmp_path / "build")
    assert with_daemon(prefix / "bin", tmp_path / "build/main") == "1000"

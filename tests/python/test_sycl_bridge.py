"""The bridge's failures. tests/extended compiles it for real runtimes."""

import subprocess
import sys

import pytest
from harness import BUILD, environment

USE = """
import ctypes, gammad, sys
ctypes.CDLL(sys.argv[1])
try:
    gammad._core.prepare((gammad._libraries.SYCL, 1, 0), ["gamma"])
except gammad.ServiceError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def runtime(tmp_path):
    (tmp_path / "lib").mkdir()
    library = tmp_path / "lib/libsycl.so.8.0.0"
    subprocess.run(["gcc", "-shared", "-xc", "/dev/null", "-o", library], check=True)
    return library


def refusal(folder, *arguments, **env):
    env = environment(PYTHONPATH=BUILD / "python", XDG_CACHE_HOME=folder, **env)
    command = [sys.executable, *arguments]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode != 0 and "Traceback" not in result.stderr, result.stderr
    return result.stderr


def test_a_folder_with_no_runtime_is_named(tmp_path):
    said = refusal(tmp_path, "-m", "gammad.sycl", "build", f"--runtime={tmp_path}")
    assert f"no lib/libsycl.so.N in {tmp_path}; load the site's oneAPI" in said


def test_a_first_use_names_the_cause_and_the_remedy(runtime, tmp_path):
    said = refusal(tmp_path, "-c", USE, runtime)
    assert f"{runtime} has no include/sycl/sycl.hpp" in said
    assert "python -m gammad.sycl build" in said

    (tmp_path / "include/sycl").mkdir(parents=True)
    (tmp_path / "include/sycl/sycl.hpp").write_text("#include <too/old>")
    said = refusal(tmp_path, "-c", USE, runtime, CXX="no-such-compiler")
    assert "no-such-compiler: No such file" in said
    assert "too/old" in refusal(tmp_path, "-c", USE, runtime, CXX="g++ -m64")
    assert not list(tmp_path.glob("gammad/*/*"))

"""The released version, built from history, and today's, as two installations."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import BUILD, PATIENCE, ROOT, environment

COMMIT = "905af44"
HERE = Path(__file__).resolve().parent
KEPT = ROOT / "build/released"
SOURCE = KEPT / "gammad/source"
EXAMPLES = SOURCE / "client/examples"
# Batches in a GPU's memory are tested on Level Zero alone. It builds faster than CUDA.
WITH_LEVEL_ZERO = (BUILD / "test_drivers/libze_test_driver.so").exists()


@dataclass(frozen=True)
class Version:
    prefix: Path  # What `cmake --install` wrote.
    python: Path  # The folder that holds the Python package.

    @property
    def library(self) -> Path:
        found = list(self.prefix.rglob("libgammad.so.0"))
        assert found, f"{self.prefix} has no libgammad.so.0"
        return found[0]

    @property
    def headers(self) -> Path:
        return self.prefix / "include"

    @property
    def shared_files(self) -> Path:
        return self.prefix / "share/gammad"

    @property
    def env(self) -> dict[str, Any]:
        """The variables that make a program load this version's library or package."""
        return {"LD_LIBRARY_PATH": self.library.parent, "PYTHONPATH": self.python}

    def program(self, name: str) -> Path:
        return self.prefix / "bin" / name


def attempt(
    *command: object, cwd: Path | None = None, timeout: int = PATIENCE, **env: object
) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        list(map(str, command)),
        env=environment(**env),
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def output(*command: object, cwd: Path | None = None, **env: object) -> str:
    """What a command that must succeed prints. It may be as long as a build."""
    result = attempt(*command, cwd=cwd, timeout=10 * PATIENCE, **env)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def check_history(repository: Path, commit: str) -> None:
    found = attempt("git", "-C", repository, "cat-file", "-e", f"{commit}^{{commit}}")
    assert found.returncode == 0, (
        f"These tests build the released version, commit {commit}, which is not in the "
        f"history of {repository}. Run them in a full clone, or after "
        f"`git fetch --unshallow`.\n{found.stderr}"
    )


@contextlib.contextmanager
def _lock() -> Iterator[None]:
    """Keeps pytest's workers from building the same thing at once."""
    KEPT.mkdir(parents=True, exist_ok=True)
    with open(KEPT / "lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def keep(folder: Path, inputs: list[Path], make: Callable[[], None]) -> None:
    """Fills a folder by `make`, unless an earlier run did so from the same inputs."""
    recipe = [Path(__file__), HERE / "cheap_build.cmake"]
    digest = hashlib.sha256(output("c++", "--version").encode())
    digest.update(f"{folder} {WITH_LEVEL_ZERO}".encode())
    for path in recipe + inputs:
        digest.update(path.read_bytes())
    stamp = folder / "complete"
    with _lock():
        if not stamp.exists() or stamp.read_text() != digest.hexdigest():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make()
            stamp.write_text(digest.hexdigest())


def cmake_build(source: Path, tree: Path, **settings: object) -> None:
    settings["GAMMAD_WITH_LEVEL_ZERO"] = "ON" if WITH_LEVEL_ZERO else "OFF"
    if shutil.which("ccache"):
        settings["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache"
    options = [f"-D{name}={value}" for name, value in settings.items()]
    output("cmake", "-G", "Ninja", "-S", source, "-B", tree, *options)
    output("cmake", "--build", tree, "--parallel", len(os.sched_getaffinity(0)))


def build_release() -> Version:
    check_history(ROOT, COMMIT)
    folder = SOURCE.parent
    version = Version(folder / "prefix", folder / "tree/python")

    def make() -> None:
        archive = folder / "source.tar"
        output("git", "-C", ROOT, "archive", "--prefix=source/", "-o", archive, COMMIT)
        output("tar", "-xf", archive, "-C", folder)
        archive.unlink()
        cmake_build(
            SOURCE,
            folder / "tree",
            CMAKE_PROJECT_INCLUDE=HERE / "cheap_build.cmake",
            CMAKE_CXX_FLAGS_RELEASE="-O0 -DNDEBUG",
            CMAKE_UNITY_BUILD="ON",
            CMAKE_UNITY_BUILD_BATCH_SIZE=0,
            GAMMAD_WITH_CUDA="OFF",
            GAMMAD_BUILD_PYTHON="ON",
            Python_EXECUTABLE=BUILD / "venv/bin/python",
        )
        output("cmake", "--install", folder / "tree", "--prefix", version.prefix)

    keep(folder, [], make)
    return version


def install_today(prefix: Path) -> Version:
    # Each installation writes a manifest into the build tree.
    with _lock():
        output("cmake", "--install", BUILD, "--prefix", prefix)
    return Version(prefix, BUILD / "python")

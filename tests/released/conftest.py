"""The two versions, their daemons, and programs that were compiled on each."""

import pytest
import release
from harness import Daemon


@pytest.fixture(scope="session")
def released():
    return release.build_release()


@pytest.fixture(scope="session")
def today(tmp_path_factory):
    return release.install_today(tmp_path_factory.mktemp("today"))


@pytest.fixture(scope="module")
def released_daemon(released):
    with Daemon("--devices=cpu", program=released.program("gammad")) as daemon:
        yield daemon


@pytest.fixture(scope="module")
def todays_daemon(today):
    with Daemon("--devices=cpu", program=today.program("gammad")) as daemon:
        yield daemon


def build_callers(version, tree):
    release.cmake_build(
        release.HERE / "callers",
        tree,
        RELEASED=release.SOURCE,
        CMAKE_PREFIX_PATH=version.prefix,
        MPI_EXECUTABLE_SUFFIX=".mpich",
    )


@pytest.fixture(scope="session")
def compiled_then(released):
    """The folder of the programs, built on the release's headers and Fortran module."""
    tree = release.KEPT / "callers"
    inputs = [path for path in (release.HERE / "callers").iterdir() if path.is_file()]
    release.keep(tree, sorted(inputs), lambda: build_callers(released, tree))
    return tree / "bin"


@pytest.fixture(scope="session")
def rebuilt(released, today):
    """The same programs, built on today's."""
    tree = today.prefix.with_name("rebuilt")
    build_callers(today, tree)
    return tree / "bin"

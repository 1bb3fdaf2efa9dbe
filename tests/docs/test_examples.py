"""The manual's code examples work. page_examples.py says how a page marks them."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from harness import BIN, BUILD, PATIENCE, ROOT, Daemon, environment, wait_until
from page_examples import ExampleError, Reader, matches, read_blocks

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    install = ["cmake", "--install", BUILD, "--prefix", folder]
    subprocess.run(install, check=True, capture_output=True)
    for name in "python", "python3":
        (folder / "bin" / name).symlink_to(sys.executable)
    return folder


@pytest.fixture
def follow(prefix, tmp_path):
    """Follows a page in a folder that looks like the top of a built checkout."""
    for name in "deploy", "examples", "proto":
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(BIN)
    libraries = next(prefix.rglob("libgammad.so")).parent

    def follow(page, patience=PATIENCE):
        blocks = read_blocks(page)
        first = next((block.code for block in blocks if block.runs), None)
        with contextlib.ExitStack() as stack:
            sockets = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
            # A block's own `gammad &` must stay off the user's default socket.
            server = listen = f"unix:{sockets}/socket"
            # A page that begins by starting a daemon must work with that one alone.
            if first and not re.search(r"^gammad (?!.*--listen).*&$", first, re.M):
                server = stack.enter_context(Daemon("--devices", "cpu")).address
            env = environment(
                GAMMAD_SERVER=server,
                GAMMAD_LISTEN=listen,
                PATH=f"{prefix}/bin:{os.environ['PATH']}",
                PYTHONPATH=BUILD / "python",
                PYTHONDONTWRITEBYTECODE=1,
                MPLBACKEND="agg",
                CMAKE_PREFIX_PATH=prefix,
                PKG_CONFIG_PATH=libraries / "pkgconfig",
            )
            stack.enter_context(Reader(tmp_path, env, patience)).follow(blocks)

    return follow


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page(follow, page):
    follow(page.read_text())


def fence(language, code, mark=None):
    return (f"<!-- {mark} -->\n" if mark else "") + f"```{language}\n{code}\n```\n\n"


def output(text):
    return fence("text", text, "output")


C = """#include <gammad/gammad.h>
#include <stdio.h>
int main(void) { gammad_client* c; printf("%d", gammad_connect(NULL, 0, &c)); }"""
CPP = """#include <gammad/gammad.hpp>
int main() { return !gammad::Client::Connect().ok(); }"""
FORTRAN = """program p
  use gammad
  type(gammad_client) :: client
  call client%connect()
end program"""


def test_a_sound_page_passes_and_its_blocks_share_their_state(follow):
    follow(
        fence("sh", "word=kept; echo 7 >file")
        + fence("python", "number = int(open('file').read())")
        + fence("sh", 'echo "$word"; gammactl health')
        + output("kept\nserv...")
        + fence("python", "print(number)")
        + output("7")
        + fence("sh", "false", "not run: it would fail")
        + fence("c", C)
        + output("0")
        + fence("cpp", CPP)
        + fence("fortran", FORTRAN)
    )


FAULTS = {
    "a command fails": (fence("sh", "gammactl moments --shap 1\ntrue"), "it failed"),
    "python raises": (fence("python", "import gammad\ngammad.gone"), "AttributeError"),
    "sh output": (fence("sh", "echo 1.5") + output("1.6"), "output differs"),
    "python output": (fence("python", "print(1, 2)") + output("1"), "output differs"),
    "c output": (fence("c", C) + output("1"), "output differs"),
    "c": (fence("c", C.replace("_connect", "_gone")), "gammad_gone"),
    "cpp": (fence("cpp", "int main() { return 1; }"), "it failed"),
    "fortran": (fence("fortran", FORTRAN.replace("connect", "gone")), "gone"),
    "sh syntax": (fence("sh", "if true", "not run: a reason"), "bad syntax"),
    "python syntax": (fence("python", "x = (", "not run: a reason"), "bad syntax"),
    "cpp syntax": (fence("cpp", "f({1);", "not run: a reason"), "bad syntax"),
    "toml": (fence("toml", "a = "), "bad syntax"),
    "json": (fence("json", "{"), "bad syntax"),
    "yaml": (fence("yaml", "a: ["), "bad syntax"),
    "no reason": (fence("sh", "true", "not run:"), "needs a reason"),
    "unknown language": (fence("bash", "false"), "cannot be checked"),
    "output of nothing": (output("1"), "after a block that runs"),
    "a stray mark": ("<!-- output -->\n\nWords.\n", "no block follows"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found(follow, fault):
    page, complaint = FAULTS[fault]
    with pytest.raises(ExampleError, match=complaint):
        follow(page)


def test_a_block_that_hangs_is_ended_with_what_it_started(follow, tmp_path):
    with pytest.raises(ExampleError, match="did not end"):
        follow(fence("sh", "sleep 100 & echo $! >pid; wait"), patience=1)
    stat = Path("/proc", (tmp_path / "pid").read_text().strip(), "stat")
    wait_until(lambda: has_ended(stat), "the block's child to end")


def has_ended(stat):
    try:
        return ") Z " in stat.read_text()
    except OSError:
        return True


def test_a_page_that_starts_a_daemon_gets_no_other(follow):
    with pytest.raises(ExampleError, match="no daemon answers"):
        follow(fence("sh", "gammactl health\ngammad &"))


def test_dots_match_anything_and_nothing_else_does():
    assert matches("a ...\n...\nd", "a b\nc\nc\nd  \n") and matches("a\n...\nb", "a\nb")
    assert not matches("a.c", "abc") and not matches("a\n...\nb", "a\nc")

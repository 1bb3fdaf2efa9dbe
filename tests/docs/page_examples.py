"""Checks the code examples of a Markdown page, by running them.

- A page's sh blocks run in one bash, with -e, and its python blocks in one interpreter.
  Both run in the page's order, in one folder.
- A c, cpp or fortran block is a whole program. It is compiled and run there.
- <!-- output --> before a text block makes that the output of the block before it.
  `...` matches anything, and standard error may be left out.
- <!-- not run: REASON --> before a block has only its syntax checked. For a compiled
  language, that may be a fragment, so only its brackets are.
- toml, json and yaml blocks are parsed. Blocks of text, or with no language, are prose.
"""

import ast
import contextlib
import json
import os
import re
import select
import shlex
import signal
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import tomllib
import yaml
from markdown_it import MarkdownIt

PARSERS: dict[str, Callable[[str], object]] = {
    "python": ast.parse,
    "json": json.loads,
    "toml": tomllib.loads,
    "yaml": lambda text: list(yaml.safe_load_all(text)),
}
SOURCE_SUFFIXES = {"c": ".c", "cpp": ".cc", "fortran": ".f90"}
RUNNABLE = {"sh", "python", *SOURCE_SUFFIXES}
PROSE = {"", "text", "cmake"}

# Each reads the path of a block, runs it with its output in PATH.out and PATH.err,
# and answers with a line. A block that fails ends it.
INTERPRETERS = {
    "sh": [
        "bash",
        "-ec",
        """while read -r block_path; do
             source "$block_path" </dev/null >"$block_path.out" 2>"$block_path.err"
             echo
           done""",
    ],
    "python": [
        sys.executable,
        "-uc",
        """def _serve():
    import os
    paths, answers = os.fdopen(os.dup(0)), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for path in map(str.strip, paths):
        for number, suffix in (1, ".out"), (2, ".err"):
            os.dup2(os.open(path + suffix, os.O_WRONLY | os.O_CREAT), number)
        with open(path) as block:
            exec(compile(block.read(), path, "exec"), globals())
        os.write(answers, b"\\n")
_serve()""",
    ],
}


class ExampleError(Exception):
    """A block is wrong. The message starts with its line in the page."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


@dataclass
class Block:
    line: int
    language: str
    code: str
    runs: bool
    output: str | None = None


def read_blocks(page: str) -> list[Block]:
    blocks: list[Block] = []
    tokens = MarkdownIt().parse(page)
    for i, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        is_mark = re.match(r"\s*<!--\s*(output|not run)", token.content)
        following = [after.type for after in tokens[i + 1 : i + 2]]
        if token.type == "html_block" and is_mark and following != ["fence"]:
            raise ExampleError(line, "no block follows this comment")
        if token.type != "fence":
            continue
        language = token.info.strip()
        before = tokens[i - 1]
        mark = before.content.strip() if before.type == "html_block" else ""
        if language not in RUNNABLE | PROSE | PARSERS.keys():
            raise ExampleError(line, f"blocks of {language} cannot be checked")
        if mark == "<!-- output -->":
            if language != "text" or not blocks or not blocks[-1].runs:
                raise ExampleError(line, "output must be text, after a block that runs")
            blocks[-1].output = token.content
        opts_out = mark.startswith("<!-- not run")
        if opts_out and not re.fullmatch(r"<!-- not run: \w.* -->", mark, re.S):
            raise ExampleError(line, "a block that is not run needs a reason")
        runs = language in RUNNABLE and not opts_out
        blocks.append(Block(line, language, token.content, runs))
    return blocks


def check_syntax(block: Block) -> None:
    complaint = ""
    if block.language == "sh":
        complaint = subprocess.run(
            ["bash", "-n"], input=block.code, text=True, capture_output=True
        ).stderr
    elif block.language in PARSERS:
        try:
            PARSERS[block.language](block.code)
        except (SyntaxError, ValueError, yaml.YAMLError) as error:
            complaint = str(error)
    elif block.language in SOURCE_SUFFIXES and not block.runs:
        comment = "!.*" if block.language == "fortran" else r"//.*|/\*[\s\S]*?\*/"
        code = re.sub(rf'"(\\.|[^"\\\n])*"|{comment}', "", block.code)
        brackets, pairs = re.sub(r"[^][(){}]", "", code), 1
        while pairs:
            brackets, pairs = re.subn(r"\(\)|\[\]|\{\}", "", brackets)
        complaint = brackets and f"unmatched {brackets}"
    if complaint:
        raise ExampleError(block.line, f"bad syntax: {complaint}")


def matches(shown: str, printed: str) -> bool:
    def trimmed(text: str) -> str:
        return "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")

    # A line that is only dots may also stand for no line.
    parts = re.split(r"^\.\.\.\n|\n\.\.\.\Z|\.\.\.", trimmed(shown), flags=re.M)
    return bool(re.fullmatch(".*".join(map(re.escape, parts)), trimmed(printed), re.S))


class Reader(contextlib.AbstractContextManager["Reader"]):
    """Follows a page as its reader would. What its blocks start ends with it."""

    def __init__(self, folder: Path, env: dict[str, str], patience: float) -> None:
        self._folder, self._env, self._patience = folder, env, patience
        self._blocks = folder / ".blocks"
        self._blocks.mkdir()
        self._interpreters: dict[str, subprocess.Popen[bytes]] = {}

    def __exit__(self, *_: object) -> None:
        for process in self._interpreters.values():
            # SIGTERM first, so that daemons and launchers remove their files.
            for how in signal.SIGTERM, signal.SIGKILL:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, how)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=5)
                    break

    def follow(self, blocks: list[Block]) -> None:
        for block in blocks:
            check_syntax(block)
        for block in blocks:
            if block.runs:
                self._check(block)

    def _check(self, block: Block) -> None:
        path = self._blocks / f"line_{block.line}"
        if block.language in SOURCE_SUFFIXES:
            source = path.with_suffix(SOURCE_SUFFIXES[block.language])
            source.write_text(block.code)
            path.write_text(_build_and_run(block.language, source))
        else:
            path.write_text(block.code)
        failure = self._run("python" if block.language == "python" else "sh", path)
        out, err = (
            path.with_suffix(suffix).read_text(errors="replace")
            for suffix in (".out", ".err")
        )
        if failure:
            raise ExampleError(block.line, f"{failure}:\n{out}{err}")
        shown = block.output
        if shown and not any(matches(shown, t) for t in (out, out + err, err + out)):
            raise ExampleError(block.line, f"its output differs:\n{out}{err}")

    def _run(self, language: str, path: Path) -> str:
        """What went wrong, if anything."""
        if language not in self._interpreters:
            self._interpreters[language] = subprocess.Popen(
                INTERPRETERS[language],
                cwd=self._folder,
                env=self._env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        process = self._interpreters[language]
        assert process.stdin and process.stdout
        process.stdin.write(f"{path}\n".encode())
        # A background job may hold the pipe open after the interpreter has gone.
        for _ in range(int(self._patience * 10)):
            if select.select([process.stdout], [], [], 0.1)[0]:
                return "" if process.stdout.read(1) else "it failed"
            if process.poll() is not None:
                return "it failed"
        return "it did not end"


def _build_and_run(language: str, source: Path) -> str:
    """A script that builds against the install that pkg-config finds."""
    compiler = {
        "c": "gcc -std=c99",
        "cpp": "g++ -std=c++20",
        "fortran": 'gfortran "$(pkg-config --variable=fortran_source gammad-c)"',
    }[language]
    program = shlex.quote(str(source.with_suffix(".exe")))
    package = "gammad" if language == "cpp" else "gammad-c"
    libraries = f"$(pkg-config --cflags --libs {package}) -lm"
    return (
        f"{compiler} {shlex.quote(str(source))} -o {program} {libraries}\n{program}\n"
    )

"""Plants breaks, to show that the guards can fail."""

import shlex
import shutil
from pathlib import Path


def edited(text: str, *changes: tuple[str, str]) -> str:
    for before, after in changes:
        assert before in text, f"there is no {before!r} to change"
        text = text.replace(before, after)
    return text


def edited_copy(folder: Path, copy: Path, *changes: tuple[str, str, str]) -> Path:
    """Copies a folder. Each change is a file in it, a text there, and its new form."""
    shutil.copytree(folder, copy)
    for name, before, after in changes:
        (copy / name).write_text(edited((copy / name).read_text(), (before, after)))
    return copy


def wrapper(program: Path, script: Path, body: str) -> Path:
    """A shell script that stands in for a program, which it knows as $real."""
    script.write_text(f"#!/bin/bash\nreal={shlex.quote(str(program))}\n{body}\n")
    script.chmod(0o755)
    return script

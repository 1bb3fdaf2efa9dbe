"""Refuses an old framework, before its binding fails on what it lacks."""

import re
from typing import Any


def require(framework: Any, name: str, major: int, minor: int) -> None:
    """A vendor's "2.10.0a0+git" counts as 2.10."""
    version = str(getattr(framework, "__version__", ""))
    found = re.match(r"(\d+)\.(\d+)", version)
    if found and (int(found[1]), int(found[2])) < (major, minor):
        raise ImportError(
            f"gammad.{framework.__name__} needs {name} {major}.{minor} or later, "
            f"and this is {version}"
        )

"""The Python reference: what each public module exports, with its docstring."""

import re
from pathlib import Path

PACKAGE = "client/python/gammad"

# So that the site needs no build, the compiled module's type stub stands in for it.
STUB_START = "from __future__ import annotations\n"
STUB_END = """
def __getattr__(name):
    if name in __annotations__: return ''
    raise AttributeError(name)
"""


def for_autodoc(source: str) -> str:
    """The module, with each comment on a class's field marked as its documentation."""
    field = r"    \w+: .*"
    source = re.sub(rf"^({field})  # ", r"\1  #: ", source, flags=re.M)
    return re.sub(
        rf"^    # (?=.*\n(    # .*\n)*{field}$)", "    #: ", source, flags=re.M
    )


def write(root: Path, work: Path, page: str) -> str:
    modules = []
    for path in sorted((root / PACKAGE).rglob("*.py*")):
        name = Path("gammad") / path.relative_to(root / PACKAGE)
        if path.suffix == ".py":
            source = for_autodoc(path.read_text())
        elif path.suffix == ".pyi":
            source = STUB_START + path.read_text() + STUB_END
        else:
            continue
        copy = work / "python" / name.with_suffix(".py")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(source)
        module = ".".join(name.with_suffix("").parts).removesuffix(".__init__")
        if "._" not in module:
            modules.append(module)
    return "\n".join(
        f"## {module}\n\n```{{eval-rst}}\n.. automodule:: {module}\n"
        "   :members:\n   :undoc-members:\n"
        # The methods of a client and a generator are in a private base class.
        + "   :inherited-members: BaseException\n" * (module == "gammad")
        + "```\n"
        for module in modules
    )

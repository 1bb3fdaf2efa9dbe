"""The C and C++ reference, from the headers in include/gammad.

The headers have plain // comments. Doxygen reads copies in which those have become
its own kind, and Breathe brings what it finds into Sphinx.
"""

import re
import subprocess
from pathlib import Path

DOXYFILE = """
INPUT = headers
RECURSIVE = YES
STRIP_FROM_PATH = headers
QUIET = YES
WARN_AS_ERROR = FAIL_ON_WARNINGS
EXTRACT_ALL = YES
EXTRACT_STATIC = YES
SORT_MEMBER_DOCS = NO
AUTOLINK_SUPPORT = NO
GENERATE_HTML = NO
GENERATE_LATEX = NO
GENERATE_XML = YES
XML_PROGRAMLISTING = NO
HAVE_DOT = NO
"""
OPENING_COMMENT = re.compile(r"(?://.*\n)*")


def installed_headers(root: Path) -> list[str]:
    return sorted(str(path.relative_to(root)) for path in root.glob("include/gammad/*"))


def for_doxygen(header: str) -> str:
    """The header, with each comment marked as that of the declaration next to it."""
    lines = []
    for line in OPENING_COMMENT.sub("", header, count=1).splitlines():
        code, slashes, comment = line.partition("//")
        # Macros serve the headers themselves.
        if code.startswith("#define") and not code.endswith("\\"):
            continue
        if not slashes or code.count('"') % 2:
            lines.append(line)
        elif re.match(r" (NOLINT|namespace|clang-format)", comment) or "#" in code:
            lines.append(code)
        else:
            # An indented line is an example, which Doxygen leaves as it is.
            if comment.startswith("   "):
                comment = "  " + comment
            else:
                comment = re.sub(
                    r"`[^`]*`|([\\@<>#%&])",
                    lambda match: "\\" + match[1] if match[1] else match[0],
                    comment,
                )
            lines.append(code + ("///<" if code.strip() else "///") + comment)
    return "\n".join(lines) + "\n"


def introduction(header: str) -> str:
    """The comment at the top of the header, as Markdown."""
    opening = OPENING_COMMENT.findall(header)[0]
    text = re.sub(r"^// ?", "", opening, flags=re.M)
    return re.sub(r"(?:^  .*\n)+", r"\n```cpp\n\g<0>```\n", text, flags=re.M)


def _write(root: Path, folder: Path, headers: list[str], settings: str) -> str:
    sections = []
    for name in headers:
        header = (root / name).read_text()
        copy = folder / "headers" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(for_doxygen(header))
        sections.append(
            f"## {name.removeprefix('include/')}\n\n{introduction(header)}\n"
            f"```{{eval-rst}}\n.. doxygenfile:: {name}\n"
            f"   :project: {folder.name}\n```\n"
        )
    doxyfile = (DOXYFILE + settings).encode()
    subprocess.run(["doxygen", "-"], input=doxyfile, cwd=folder, check=True)
    return "\n".join(sections)


def _is_c(root: Path, name: str) -> bool:
    return 'extern "C"' in (root / name).read_text()


def write_c(root: Path, work: Path, page: str) -> str:
    headers = [name for name in installed_headers(root) if _is_c(root, name)]
    return _write(root, work / "c", headers, "OPTIMIZE_OUTPUT_FOR_C = YES\n")


def write_cpp(root: Path, work: Path, page: str) -> str:
    """The headers that the page names come first, in its order."""
    headers = [
        name
        for name in installed_headers(root)
        if not _is_c(root, name) and "namespace" in (root / name).read_text()
    ]
    headers.sort(key=lambda name: page.find(name) if name in page else len(page))
    return _write(root, work / "cpp", headers, "")

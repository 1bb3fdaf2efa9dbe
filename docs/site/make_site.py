"""Builds the manual as a site, with Sphinx. Any warning fails the build.

The pages are written for a repository browser, so they hold no Sphinx syntax. This
script copies them into a folder that mirrors the repository, and there adds:

- the navigation, which is the list of pages under the README's heading "Manual";
- the reference, in place of each comment such as <!-- reference: python -->;
- a page for each source file or folder that is linked, so that relative links hold.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

import header_reference
import protocol_reference
import python_reference
from markdown_it import MarkdownIt

HERE = Path(__file__).resolve().parent

# Each takes the repository, a folder for its own files and the page's text, and
# returns Markdown.
REFERENCES: dict[str, Callable[[Path, Path, str], str]] = {
    "python": python_reference.write,
    "c": header_reference.write_c,
    "cpp": header_reference.write_cpp,
    "protocol": protocol_reference.write,
}
LANGUAGES = {
    "c": [".c"],
    "cpp": [".cc", ".h", ".hpp", ".cu", ".cl", ".clcpp", ".inc"],
    "fortran": [".f90"],
    "protobuf": [".proto"],
    "python": [".py", ".pyi"],
    "sh": [".sh", ".sbatch", ".pbs"],
    "yaml": [".yaml", ".yml"],
}
IMAGES = (".png", ".svg")


def linked_paths(text: str) -> Iterator[str]:
    """The relative paths that a page links to or shows as pictures, in order."""
    for block in MarkdownIt().enable("table").parse(text):
        for token in block.children or []:
            address = token.attrGet("href") or token.attrGet("src") or ""
            url = urlsplit(str(address))
            if url.path and not url.scheme:
                yield unquote(url.path)


def navigation(root: Path, readme: str) -> str:
    """A section of the side bar for each subheading of the README's "Manual"."""
    manual = readme.partition("\n## Manual\n")[2].partition("\n## ")[0]
    trees = []
    for section in manual.split("\n### ")[1:]:
        caption = section.partition("\n")[0]
        pages = [
            page
            for page in re.findall(r"^\| \[[^]]+\]\(([^)#]+\.md)\)", section, re.M)
            # The link to a missing page is reported, and once is enough.
            if (root / page).exists()
        ]
        lines = ["```{toctree}", ":hidden:", f":caption: {caption}", "", *pages, "```"]
        trees.append("\n".join(lines))
    return "\n\n".join(["", *trees, ""])


def page_of_source(root: Path, path: Path) -> str:
    title = f"# `{path.relative_to(root)}`\n\n"
    if path.is_dir():
        names = sorted(
            child.name
            for child in path.iterdir()
            if not child.name.startswith((".", "__pycache__"))
        )
        return title + "".join(f"- [`{n}`]({path.name}/{n})\n" for n in names)
    try:
        text = path.read_text()
    except UnicodeDecodeError:
        return title + "This file is not text.\n"
    language = next((k for k, ends in LANGUAGES.items() if path.suffix in ends), "text")
    fence = "`" * 8
    return f"{title}{fence}{{code-block}} {language}\n:force:\n\n{text}\n{fence}\n"


def stage(root: Path, work: Path) -> None:
    """Writes Sphinx's sources to work/pages."""
    readme = root / "README.md"
    manual = {readme, *root.glob("*.md"), *(root / "docs").rglob("*.md")}
    waiting, seen = sorted(manual), set(manual)
    while waiting:
        path = waiting.pop()
        copy = work / "pages" / path.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix in IMAGES:
            shutil.copy(path, copy)
            continue
        if path.suffix == ".md":
            text = path.read_text()
            for name in re.findall(r"^<!-- reference: (\w+) -->$", text, re.M):
                reference = REFERENCES[name](root, work, text)
                text = text.replace(f"<!-- reference: {name} -->", reference)
        else:
            # Sphinx takes a link to client.h to mean the page client.h.md.
            text, copy = page_of_source(root, path), copy.with_name(copy.name + ".md")

        for link in linked_paths(text):
            target = Path(os.path.normpath(path.parent / link))
            if target not in seen and root in target.parents and target.exists():
                seen.add(target)
                waiting.append(target)
        if path == readme:
            text += navigation(root, text)
        elif path not in manual:
            # Only a page of the manual must be in the navigation.
            text = "---\norphan: true\nnosearch: true\n---\n" + text
        copy.write_text(text)


def build(root: Path, site: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        stage(root, work)
        shutil.copy(HERE / "conf.py", work)
        options = ["-q", "-W", "--keep-going", "-c", folder, "-d", f"{folder}/cache"]
        sphinx = [
            sys.executable,
            "-m",
            "sphinx",
            *options,
            f"{folder}/pages",
            str(site),
        ]
        status = subprocess.run(sphinx, check=False).returncode
    if (site / "README.html").exists():
        shutil.copy(site / "README.html", site / "index.html")
    return status == 0


def main() -> None:
    parser = argparse.ArgumentParser(description="Builds the manual as a site.")
    parser.add_argument("site", type=Path, help="the folder to write")
    parser.add_argument("--root", type=Path, default=HERE.parents[1], help="a checkout")
    arguments = parser.parse_args()
    if not build(arguments.root.resolve(), arguments.site):
        sys.exit("The site has the faults above.")
    print(f"Open {arguments.site / 'index.html'}")


if __name__ == "__main__":
    main()

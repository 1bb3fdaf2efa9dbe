"""The manual's site: it builds with no warning, and its links lead somewhere."""

import html
import re
import subprocess
import sys

import gammad
import pytest
from harness import PATIENCE, ROOT
from site_links import broken_links


def build(root, site):
    script = ROOT / "docs/site/make_site.py"
    return subprocess.run(
        [sys.executable, "-B", script, "--root", root, site],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


def words(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page.read_text())).split())


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    return site, build(ROOT, site)


def test_it_builds_with_no_warning(built):
    _, result = built
    assert result.returncode == 0 and not result.stderr, result.stderr


def test_every_link_and_anchor_resolves(built):
    site, _ = built
    assert (site / "index.html").exists()
    assert broken_links(site) == []


def test_the_reference_has_every_python_export_c_function_and_message(built):
    reference = built[0] / "docs/reference"
    header = (ROOT / "include/gammad/gammad.h").read_text()
    proto = (ROOT / "proto/gammad/v1/sampler.proto").read_text()
    anchors = {
        "python": [
            f"gammad.{name}"
            for name in gammad.__all__
            if name[0] != "_" and name != "special"
        ]
        + [f"gammad.special.{name}" for name in gammad.special.__all__]
        + ["gammad.Generator.beta", "gammad.Client.quantiles"],
        "c": [f"c.{name}" for name in re.findall(r"\b(gammad_\w+)\(", header)],
        "protocol": re.findall(r"^(?:message|enum|service) (\w+)", proto.lower(), re.M),
    }
    for page, names in anchors.items():
        text = (reference / f"{page}.html").read_text()
        assert names and [name for name in names if f'id="{name}"' not in text] == []


def test_the_fortran_reference_has_every_public_name():
    source = (ROOT / "client/fortran/module.f90.in").read_text().replace("&\n", "")
    lists = re.findall(r"(?:public|^    procedure|^    generic) :: (.*)", source, re.M)
    joined = ",".join(line.partition("=>")[0] for line in lists)
    names = set(re.findall(r"(?:^|,) *(\w+)", joined))
    page = (ROOT / "docs/reference/fortran.md").read_text()
    assert {"gammad_ok", "gammad_sycl", "gammad_client", "spawn", "draw"} <= names
    assert [name for name in names if not re.search(rf"`{name}[`(]", page)] == []


def test_a_new_header_module_and_message_appear_with_their_comments(tmp_path):
    write(
        tmp_path / "root",
        {
            "README.md": "# Top\n\n"
            + "".join(
                f"<!-- reference: {name} -->\n\n"
                for name in ("python", "cpp", "protocol")
            ),
            "include/gammad/new.h": "// Opens the header.\nnamespace gammad {\n"
            "// Takes a span<T> @ 100%.\nint Count();\n"
            "struct Pair {\n  int left;  // Trails a field.\n};\n}\n",
            "client/python/gammad/__init__.py": "",
            "client/python/gammad/new.py": "class Pair:\n"
            "    left: int  # Of a field.\n",
            "proto/gammad/v1/sampler.proto": 'syntax = "proto3";\n'
            "message Pair {\n  // Is a * b | c.\n  int32 left = 1;\n}\n",
        },
    )
    result = build(tmp_path / "root", tmp_path / "site")
    assert result.returncode == 0, result.stderr
    text = words(tmp_path / "site/index.html")
    for comment in (
        "Opens the header.",
        "Takes a span<T> @ 100%.",
        "Trails a field.",
        "Of a field.",
        "Is a * b | c.",
    ):
        assert comment in text


def test_planted_faults_fail_the_build(tmp_path):
    write(
        tmp_path / "root",
        {
            "README.md": "# Top\n\n"
            "[a](no-page.md) [b](docs/a.md#no-anchor) [c](#not-here)\n"
            "[d](no_source.cc) ![e](no-picture.svg) [f](code/real.cc) [g](code)\n\n"
            "## Manual\n\n### All\n\n| Page |\n|---|\n| [A](docs/a.md) |\n",
            "docs/a.md": "# A\n",
            "docs/unlisted.md": "# Not in the README\n",
            "code/real.cc": "int real;\n",
        },
    )
    result = build(tmp_path / "root", tmp_path / "site")
    assert result.returncode == 1
    faults = ["no-page", "no-anchor", "not-here", "no_source", "no-picture", "unlisted"]
    assert [fault for fault in faults if fault not in result.stderr] == []
    assert result.stderr.count("WARNING") == len(faults), result.stderr
    assert "int real;" in words(tmp_path / "site/code/real.cc.html")


def test_planted_broken_links_are_found(tmp_path):
    write(
        tmp_path,
        {
            "a.html": '<p id="here"><a href="#here"></a><a href="b.html#there"></a>'
            '<a href="https://example.invalid/"></a><a href="b.html#gone"></a>'
            '<a href="c.html"></a><img src="gone.png">',
            "b.html": '<p id="there">',
        },
    )
    expected = ["a.html: b.html#gone", "a.html: c.html", "a.html: gone.png"]
    assert broken_links(tmp_path) == expected

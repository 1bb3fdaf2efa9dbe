"""Includes point one way, as CONTRIBUTING.md draws it."""

import ast
import graphlib
import re

import pytest
from harness import BUILD, ROOT

# Each folder may include from itself and from these.
BELOW = {
    "include": [],
    "common": [],
    "kernels": ["common"],
    "model": ["kernels", "common"],
    "engine": ["model", "kernels", "common"],
    "proto": ["engine", "model", "kernels", "common"],
    "server": ["engine", "proto", "model", "kernels", "common"],
    "client": ["engine", "proto", "model", "kernels", "common"],
    "stats": ["kernels", "common"],
    "cli": ["stats", "client", "engine", "proto", "model", "kernels", "common"],
}
# Python's `audit` is a binding of stats/, and nothing includes the bindings.
BINDINGS = "client/python/"
RPC = re.compile(r"grpc|google/protobuf|gammad/v1/")
WITHOUT_RPC = ("common/", "kernels/", "model/", "engine/", "server/pool/", "stats/")
VENDOR = re.compile(r"cuda\.h|level_zero/ze_api\.h|sycl/sycl\.hpp")
SUFFIXES = {".h", ".hpp", ".cc", ".cu", ".clcpp", ".hip"}


def faults(path, text):
    folder = "cli" if path.startswith(BINDINGS) else path.split("/")[0]
    for bracket, header in re.findall(r'^\s*#\s*include ([<"])(.+?)[>"]', text, re.M):
        other = header.split("/")[0]
        own = path.split("/")[0]
        if bracket == '"' and other in (*BELOW, "tests", "examples"):
            if other != own and other not in BELOW[folder]:
                yield f"{path} includes {header}, which is not below it"
            if path.startswith("server/pool/") and header.startswith("server/rpc/"):
                yield f"{path} includes {header}, which is not below it"
        if path.startswith(WITHOUT_RPC) and (RPC.match(header) or other == "proto"):
            yield f"{path} includes {header}, but must work without gRPC"
        if VENDOR.fullmatch(header) and not re.search("cuda|level_zero|sycl", path):
            yield f"{path} includes {header}, but is not a vendor's file"


def test_the_sources_keep_to_the_layout():
    sources = [
        path
        for folder in BELOW
        for path in (ROOT / folder).rglob("*")
        if path.suffix in SUFFIXES
    ]
    assert len(sources) > 200
    found = [
        fault
        for path in sources
        for fault in faults(str(path.relative_to(ROOT)), path.read_text())
    ]
    assert found == []


@pytest.mark.parametrize(
    "path, line",
    [
        ("kernels/a.h", '#include "engine/device.h"'),
        ("engine/a.h", '#include "client/resolve.h"'),
        ("stats/a.h", '#include "client/resolve.h"'),
        ("include/gammad/a.h", '#include "kernels/target.h"'),
        ("client/a.h", '#include "stats/audit/audit.h"'),
        ("client/a.h", '#include "server/config/flags.h"'),
        ("server/pool/a.h", '#include "server/rpc/call.h"'),
        ("engine/a.h", "#include <grpcpp/grpcpp.h>"),
        ("server/pool/a.h", '#include "proto/convert.h"'),
        ("engine/gpu/a.h", "#include <cuda.h>"),
    ],
)
def test_a_planted_include_is_found(path, line):
    assert len(list(faults(path, line))) == 1


def test_a_program_on_the_engine_alone_loads_no_grpc():
    assert b"libgrpc" in (BUILD / "bin/gammad").read_bytes()
    assert b"libgrpc" not in (BUILD / "bin/gammad_conformance").read_bytes()


def test_pythons_modules_import_in_no_circle():
    package, needs = ROOT / "client/python/gammad", {}
    for path in package.rglob("*.py"):
        needs[path] = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = path.parents[node.level - 1]
                names = [node.module] if node.module else [a.name for a in node.names]
                needs[path] |= {base / f"{n.replace('.', '/')}.py" for n in names}
    assert sum(map(len, needs.values())) > 50
    graphlib.TopologicalSorter(needs).prepare()

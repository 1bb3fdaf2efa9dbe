"""Compares two versions' flags, protocol and Python names.

Each comparison returns its complaints. Additions bring none.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from release import HERE, Version, output

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def subcommands(help_text: str) -> list[str]:
    section = help_text.partition("\nSubcommands:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\w\S*)", section, re.M)


def flags(help_text: str) -> dict[str, str]:
    """Each flag that a --help declares, with what follows it: its value's type."""
    declared = re.findall(r"^  (-[-\w,]+)(?: (\S+))?", help_text, re.M)
    return {
        name: "" if value in ("Excludes:", "Needs:") else value
        for names, value in declared
        for name in names.split(",")
    }


def _required(help_text: str) -> set[str]:
    return set(re.findall(r"^  (\S+)(?: \S+)* REQUIRED", help_text, re.M))


def _choices(value: str) -> set[str]:
    listed = re.search(r"\{(.*)\}", value)
    return set(listed[1].split(",")) if listed else set()


def help_complaints(old: str, new: str) -> list[str]:
    then, now = flags(old), flags(new)
    assert "--help" in then, f"cannot find the flags in:\n{old}"
    lost = [name for name in subcommands(old) if name not in subcommands(new)]
    lost += [name for name in then if name not in now]
    complaints = [f"{name} is gone" for name in lost]
    for name in sorted(then.keys() & now.keys()):
        if bool(then[name]) != bool(now[name]):
            complaints.append(f"{name} has gained or lost its value")
        elif _choices(now[name]):
            dropped = sorted(_choices(then[name]) - _choices(now[name]))
            complaints += [f"{name} no longer takes {choice}" for choice in dropped]
    demanded = sorted(_required(new) - _required(old))
    return complaints + [f"{name} is now required" for name in demanded]


def describe_protocol(proto: Path, work: Path) -> dict[str, object]:
    """Each field, enum value and method, with all that a client depends on."""
    descriptors = work / "descriptors.binpb"
    output("protoc", f"-I{proto.parent}", f"-o{descriptors}", proto.name)
    file = FileDescriptorSet.FromString(descriptors.read_bytes()).file[-1]
    found: dict[str, object] = {}

    def add_types(scope: str, messages: Any, enums: Any) -> None:
        for enum in enums:
            found.update({f"{scope}.{v.name}": v.number for v in enum.value})
        for message in messages:
            name = f"{scope}.{message.name}"
            for f in message.field:
                in_oneof = f.HasField("oneof_index")
                oneof = message.oneof_decl[f.oneof_index].name if in_oneof else None
                found[f"{name}.{f.name}"] = (
                    f.number,
                    f.Label.Name(f.label),
                    f.type_name or f.Type.Name(f.type),
                    oneof,
                )
            add_types(name, message.nested_type, message.enum_type)

    add_types(file.package, file.message_type, file.enum_type)
    for service in file.service:
        for m in service.method:
            found[f"{file.package}.{service.name}.{m.name}"] = (
                "stream " * m.client_streaming + m.input_type,
                "stream " * m.server_streaming + m.output_type,
            )
    return found


def protocol_complaints(old: dict[str, object], new: dict[str, object]) -> list[str]:
    assert old, "the released protocol is empty"
    return [
        f"{name} was {then}, and is {new.get(name, 'gone')}"
        for name, then in old.items()
        if new.get(name) != then
    ]


def describe_package(version: Version) -> Any:
    script = HERE / "describe_package.py"
    return json.loads(output(sys.executable, script, **version.env))


def _signature_complaints(old: list[Any], new: list[Any]) -> list[str]:
    """Why a call that suited the `old` parameters might not mean the same now."""
    named = {p["name"]: p for p in new}
    complaints = []
    for place, then in enumerate(old):
        name = then["name"]
        if then["kind"].startswith("VAR_"):
            if all(p["kind"] != then["kind"] for p in new):
                complaints.append(f"has lost *{name}")
        elif name not in named or named[name]["kind"] == "POSITIONAL_ONLY":
            complaints.append(f"has lost {name}")
        elif then["kind"] in POSITIONAL and (
            new.index(named[name]) != place or named[name]["kind"] not in POSITIONAL
        ):
            complaints.append(f"has moved {name}")
        elif then["default"] not in (None, named[name]["default"]):
            complaints.append(f"has changed the default of {name}")
    known = {p["name"] for p in old}
    return complaints + [
        f"now requires {p['name']}"
        for p in new
        if p["name"] not in known
        and p["default"] is None
        and not p["kind"].startswith("VAR_")
    ]


def package_complaints(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    assert old, "the released package is empty"
    complaints = []
    for name, then in old.items():
        if name not in new:
            complaints.append(f"{name} is gone")
        elif then is not None and new[name] is None:
            complaints.append(f"{name} is no longer a function")
        elif then is not None:
            complaints += [
                f"{name} {c}" for c in _signature_complaints(then, new[name])
            ]
    return complaints

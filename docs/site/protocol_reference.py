"""The protocol's reference, from the comments that protoc finds in sampler.proto."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2

PROTO = "gammad/v1/sampler.proto"

# protoc names a declaration by the field numbers and indices that lead to it.
Place = tuple[int, ...]
FILE_MESSAGES, FILE_ENUMS, FILE_SERVICES, FILE_SYNTAX = 4, 5, 6, 12
MEMBERS, NESTED_MESSAGES, NESTED_ENUMS = 2, 3, 4


class Reference:
    def __init__(self, file: Any) -> None:
        self.file = file
        self.comments = {
            tuple(found.path): found.leading_comments + found.trailing_comments
            for found in file.source_code_info.location
        }

    def comment(self, place: Place) -> str:
        text = re.sub(r"^ ", "", self.comments.get(place, ""), flags=re.M)
        return re.sub(r"[*<|\[]", r"\\\g<0>", text).strip()

    def link(self, type_name: str) -> str:
        name = type_name.removeprefix(f".{self.file.package}.")
        if name == type_name:
            return f"`{name.lstrip('.')}`"
        return f"[{name}](#{name.lower().replace('.', '')})"

    def section(
        self, name: str, place: Place, columns: list[str], rows: list[list[str]]
    ) -> str:
        """A declaration, with a table that adds its comment to each member's row."""
        table = [[*columns, "Meaning"], ["---"] * (len(columns) + 1)]
        for i, row in enumerate(rows):
            table.append([*row, " ".join(self.comment((*place, MEMBERS, i)).split())])
        lines = [f"| {' | '.join(row)} |" for row in table] if rows else []
        return "\n".join([f"### {name}", "", self.comment(place), "", *lines])

    def services(self) -> Iterator[str]:
        for i, service in enumerate(self.file.service):
            rows = [
                [
                    f"`{method.name}`",
                    "stream " * method.client_streaming + self.link(method.input_type),
                    "stream " * method.server_streaming + self.link(method.output_type),
                ]
                for method in service.method
            ]
            columns = ["Method", "Takes", "Returns"]
            yield self.section(service.name, (FILE_SERVICES, i), columns, rows)

    def type_of(self, field: Any) -> str:
        scalar = field.Type.Name(field.type).removeprefix("TYPE_").lower()
        name = self.link(field.type_name) if field.type_name else scalar
        repeated = field.label == field.LABEL_REPEATED
        return str("repeated " * repeated + "optional " * field.proto3_optional + name)

    def messages(self, messages: Any, place: Place, scope: str = "") -> Iterator[str]:
        for i, message in enumerate(messages):
            name, here = scope + message.name, (*place, i)
            rows = [
                [f"`{field.name}`", str(field.number), self.type_of(field)]
                for field in message.field
            ]
            yield self.section(name, here, ["Field", "Number", "Type"], rows)
            inner = f"{name}."
            yield from self.messages(
                message.nested_type, (*here, NESTED_MESSAGES), inner
            )
            yield from self.enums(message.enum_type, (*here, NESTED_ENUMS), inner)

    def enums(self, enums: Any, place: Place, scope: str = "") -> Iterator[str]:
        for i, enum in enumerate(enums):
            rows = [[f"`{value.name}`", str(value.number)] for value in enum.value]
            yield self.section(
                scope + enum.name, (*place, i), ["Value", "Number"], rows
            )


def write(root: Path, work: Path, page: str) -> str:
    described = work / "protocol.binpb"
    options = [f"-I{root}/proto", "--include_source_info", f"-o{described}"]
    subprocess.run(["protoc", *options, PROTO], check=True)
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(described.read_bytes()).file
    reference = Reference(file)
    return "\n\n".join(
        [
            reference.comment((FILE_SYNTAX,)),
            "## Services",
            *reference.services(),
            "## Messages",
            *reference.messages(file.message_type, (FILE_MESSAGES,)),
            "## Enumerations",
            *reference.enums(file.enum_type, (FILE_ENUMS,)),
        ]
    )

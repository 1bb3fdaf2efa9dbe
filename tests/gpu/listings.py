"""What the vendors' compilers make of a module, as instructions and loops."""

import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MODULES = Path(__file__).resolve().parents[2] / "build/modules"


@dataclass
class Instruction:
    text: str
    target: int | None  # Where it may jump.
    always_jumps: bool


@dataclass
class Loop:
    start: int
    body: list[Instruction]

    def count(self, pattern: str) -> int:
        return sum(bool(re.search(pattern, one.text)) for one in self.body)

    def shortest_turn(self) -> int:
        """The instructions of a turn in which every branch takes its shorter way."""
        size = len(self.body)
        before = [0] + [size] * size
        for at, one in enumerate(self.body[:-1]):
            following = [] if one.always_jumps else [at + 1]
            if one.target is not None and at < one.target - self.start < size:
                following.append(one.target - self.start)
            for to in following:
                before[to] = min(before[to], before[at] + 1)
        return before[size - 1] + 1


@dataclass
class Listing:
    code: list[Instruction]
    registers: int
    spills: int
    local_bytes: int = 0
    threads: int = 0

    def loops(self) -> Iterator[Loop]:
        for at, one in enumerate(self.code):
            if one.target is not None and one.target <= at:
                yield Loop(one.target, self.code[one.target : at + 1])


def run(*command: str | Path, folder: Path, **variables: str) -> str:
    result = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | variables,
        check=True,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return result.stdout


def number(pattern: str, text: str) -> int:
    found = re.search(pattern, text)
    return int(found[1], 0) if found else 0


def parse(text: str, instruction: str, jump: str, always: str) -> list[Instruction]:
    labels: dict[str, int] = {}
    lines: list[str] = []
    for line in text.splitlines():
        if label := re.match(r"([.\w]+):", line):
            labels[label[1]] = len(lines)
        elif found := re.match(instruction, line):
            lines.append(found[1].strip())
    jumps = [re.search(jump, line) for line in lines]
    return [
        Instruction(line, labels[to[1]] if to else None, bool(re.match(always, line)))
        for line, to in zip(lines, jumps, strict=True)
    ]


def image_of(module: str, extension: str) -> Path:
    """With native conversions, if it is built that way too."""
    return min(MODULES.glob(f"gamma.{module}.*.{extension}"))


def for_sm_90(module: str, kernel: str, folder: Path) -> Listing:
    image = image_of(module, "fatbin").read_bytes()
    # The SM version is a byte of the ELF flags: the first before CUDA 13.
    starts = (found.start() for found in re.finditer(b"\x7fELF", image))
    start = next(at for at in starts if 90 in image[at + 48 : at + 50])
    (folder / "k.cubin").write_bytes(image[start:])
    text = run("nvdisasm", "k.cubin", folder=folder)
    code = parse(
        text.split(f"\n.text.{kernel}:")[1].split("\n.text.")[0],
        instruction=r"\s+/\*[0-9a-f]+\*/(.*);",
        jump=r"\bBRA\b.*`\((\.\w+)\)",
        always=r"BRA `",
    )
    facts = rf"(?s)EIATTR_REGCOUNT(?:(?!EIATTR).)*index@\({kernel}\).*?\.word\s+(\w+)"
    spills = sum(bool(re.search(r"\bSTL\b", one.text)) for one in code)
    return Listing(code, number(facts, text), spills)


def for_max_1550(module: str, kernel: str, folder: Path) -> Listing:
    source = ["-spirv_input", "-file", str(image_of(module, "spv"))]
    dump = {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": str(folder)}
    run("ocloc", "compile", *source, "-device", "pvc", folder=folder, **dump)
    (path,) = (p for p in folder.glob("*.asm") if p.read_text().split()[1] == kernel)
    text = path.read_text()
    code = parse(
        text,
        instruction=r"(?=[ (])( *[^/\s].*?)(?://.*)?$",
        jump=r"\b(?:jmpi|goto(?:\.b)?) .*?(\w+)\s*(?:\{.*)?$",
        always=r"(\(W\) +jmpi|goto)",
    )
    return Listing(
        code,
        number(r"numGRF=(\d+)", text),
        number(r"spill size (\d+)", text),
        number(r"LocalMemorySize = (\d+)", path.with_suffix(".cos").read_text()),
    )


def for_amd(architecture: str, module: str, kernel: str, folder: Path) -> Listing:
    image = image_of(module, f"{architecture}.hsaco")
    options = "--disassemble", "--symbolize-operands", "--no-leading-addr"
    text = run("llvm-objdump-19", *options, image, folder=folder)
    text = text.split(f"<{kernel}>:")[1].split("\n<gammad_")[0]
    code = parse(
        re.sub(r"(?m)^<(\w+)>", r"\1", text),
        instruction=r"\t(.*)//",
        jump=r"^s_c?branch\w* (\w+)",
        always=r"s_branch",
    )
    notes = run("llvm-readelf-19", "--notes", image, folder=folder)
    (facts,) = (part for part in notes.split("\n  - ") if f" {kernel}.kd" in part)
    return Listing(
        code,
        number(r"\.vgpr_count: +(\d+)", facts),
        number(r"private_segment_fixed_size: +(\d+)", facts),
        number(r"group_segment_fixed_size: +(\d+)", facts),
        number(r"max_flat_workgroup_size: +(\d+)", facts),
    )

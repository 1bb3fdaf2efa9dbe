"""What the vendors' compilers make of the kernels in build/modules. See counts.sh."""

import os
import random
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from sampler import constants, squeeze
from ziggurat import propose

MODULES = Path(__file__).resolve().parents[2] / "build/modules"
KERNELS = ["fill", "each_fill", "reduce", "histogram"]
ROWS = 8


@dataclass
class Kernel:
    blocks: list[str]  # Runs of instructions without a branch, a line for each.
    registers: int
    spilled: int
    local_bytes: int
    occupancy: float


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
    return int(found[1]) if found else 0


def blocks_of(listing: str, boundary: str, instruction: str) -> list[str]:
    return [
        "\n".join(re.findall(instruction, part, re.M))
        for part in re.split(boundary, listing, flags=re.M)
    ]


def for_sm_90(folder: Path) -> dict[str, Kernel]:
    image = (MODULES / "native.fatbin").read_bytes()
    (folder / "k.ptx").write_bytes(image[image.index(b".version") :].split(b"\0")[0])
    report = run(
        "ptxas",
        "-v",
        "--fmad=false",
        "-arch=sm_90",
        "k.ptx",
        "-o",
        "k.cubin",
        folder=folder,
    )
    listing = run("nvdisasm", "-c", "k.cubin", folder=folder)
    kernels = {}
    for name in KERNELS:
        facts = report.split(f"entry function 'gammad_{name}'")[1]
        code = listing.split(f"\n.text.gammad_{name}:")[1].split("\n.text.")[0]
        registers, local = (
            number(r"(\d+) registers", facts),
            number(r"(\d+) bytes smem", facts),
        )
        # An SM has 65,536 registers, given in eights, 228 KiB, and room for 8 groups.
        groups = min(32 // -(-registers // 8), 228 * 1024 // (local + 1024), 8)
        blocks = blocks_of(code, r"^\.L|BRA|BAR", r"^\s+/\*[0-9a-f]+\*/.*")
        kernels[name] = Kernel(
            blocks,
            registers,
            number(r"(\d+) bytes spill stores", facts),
            local,
            groups / 8,
        )
    return kernels


def for_max_1550(folder: Path) -> dict[str, Kernel]:
    run(
        "ocloc",
        "compile",
        "-spirv_input",
        "-file",
        MODULES / "native.spv",
        "-device",
        "pvc",
        folder=folder,
        IGC_ShaderDumpEnable="1",
        IGC_DumpToCustomDir=str(folder),
    )
    kernels = {}
    for path in folder.glob("*.asm"):
        code = path.read_text()
        local = number(r"LocalMemorySize = (\d+)", path.with_suffix(".cos").read_text())
        # An Xe core has 128 KiB, given in steps of 16 here, and room for 4 groups.
        groups = min(8 // -(-local // 16384), 4)
        kernels[code.split()[1].removeprefix("gammad_")] = Kernel(
            blocks_of(code, r"^\w+:", r"^[ (] *[^/\s].*"),
            number(r"numGRF=(\d+)", code),
            number(r"spill size (\d+)", code),
            local,
            groups / 4,
        )
    return kernels


def first_step(blocks: list[str], store: str, product: str) -> float:
    """The block that stores a column of candidates, and what was hoisted out of it."""
    at = next(
        i
        for i, block in enumerate(blocks)
        if block.count(store) == ROWS and product in block
    )
    hoisted = blocks[at - 1] if blocks[at - 1].count(product) > ROWS else ""
    return len((blocks[at] + "\n" + hoisted).strip().splitlines()) / ROWS


def open_share(shape: float, draws: int = 200_000) -> float:
    c, words = constants(shape)[1], random.Random(1)
    done = 0
    for _ in range(draws):
        word = words.getrandbits(64)
        x, normal = propose(word)
        done += normal and squeeze(word, x, x * c)
    return 1 - done / draws


def main() -> None:
    for target, build, local_store, product, store in [
        ("sm_90", for_sm_90, "STS.64", "IMAD.WIDE", r"STG[.\w]*"),
        ("Max 1550", for_max_1550, "store.slm.d64", "mach", r"store\.ugm\.\w+"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            kernels = build(Path(folder))
        fill = kernels["fill"].blocks
        count = first_step(fill, local_store, product)
        print(f"{target}: {count:.0f} instructions a sample in the first step")
        print("  stores:", *sorted(set(re.findall(store, "\n".join(fill)))))
        for name in KERNELS:
            kernel = kernels[name]
            print(
                f"  {name}: {kernel.registers} registers, {kernel.spilled} bytes"
                f" spilled, {kernel.local_bytes} of local memory,"
                f" {kernel.occupancy:.0%} occupancy"
            )
    for shape in 0.05, 0.5, 0.8, 1.1644, 1.4164, 2.3335, 10.076, 1000:
        print(f"Shape {shape}: {open_share(shape):.1%} of lanes leave the first step")


if __name__ == "__main__":
    main()

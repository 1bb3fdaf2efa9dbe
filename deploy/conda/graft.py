"""Puts the libraries that an unpacked wheel needs into it, and tags it manylinux.

auditwheel does this for other projects. It leaves libstdc++ to the system, though,
and conda-forge's gRPC needs a newer one than any site with an old glibc has.
"""

import argparse
import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from elftools.elf.elffile import ELFFile

_LIBGCC = "libgcc_s.so.1"
_STB_WEAK, _STB_GNU_UNIQUE = 2, 10
_ST_INFO = 4  # Its offset in an Elf64_Sym.


def patchelf(binary: Path, *arguments: str) -> str:
    return subprocess.check_output(["patchelf", *arguments, binary], text=True)


def private_name(library: Path) -> str:
    """A name that no other library of the process has, as in auditwheel's wheels."""
    stem, _, suffix = library.name.partition(".")
    return f"{stem}-{hashlib.sha256(library.read_bytes()).hexdigest()[:8]}.{suffix}"


def unshare_statics(binary: Path) -> None:
    """Has the effect of -fno-gnu-unique.

    The dynamic linker merges "unique" symbols across the whole process, however
    their libraries were opened. Our libstdc++ would then share its locale's state
    with NumPy's, and our gRPC its singletons with any other.
    """
    with open(binary, "r+b") as file:
        (table,) = ELFFile(file).iter_sections("SHT_DYNSYM")
        symbols = bytearray(table.data())
        for at in range(_ST_INFO, len(symbols), table["sh_entsize"]):
            if symbols[at] >> 4 == _STB_GNU_UNIQUE:
                symbols[at] = _STB_WEAK << 4 | symbols[at] & 0xF
        file.seek(table["sh_offset"])
        file.write(symbols)


def any_libgcc_serves(binary: Path) -> bool:
    """Whether it needs no more than the libgcc_s of GCC 7, as manylinux allows."""
    with open(binary, "rb") as file:
        return all(
            int(re.split("[_.]", version.name)[1]) <= 7
            for section in ELFFile(file).iter_sections("SHT_GNU_verneed")
            for library, versions in section.iter_versions()
            if library.name == _LIBGCC
            for version in versions
        )


def graft(binary: Path, source: Path, target: Path) -> None:
    """Points `binary` at copies in `target` of the libraries it needs of `source`."""
    renames = []
    for name in patchelf(binary, "--print-needed").split():
        # glibc unwinds an ending thread with the system's libgcc_s, and a second
        # unwinder would abort. Only Highway gets ours, for its f16 arithmetic.
        if name == _LIBGCC and any_libgcc_serves(binary):
            continue
        if not (source / name).exists():
            continue
        copy = target / private_name(source / name)
        renames += ["--replace-needed", name, copy.name]
        if not copy.exists():
            shutil.copyfile(source / name, copy)
            patchelf(copy, "--set-soname", copy.name)
            graft(copy, source, target)
    if renames:
        patchelf(binary, *renames)
    path = os.path.relpath(target, binary.parent)
    patchelf(binary, "--force-rpath", "--set-rpath", f"$ORIGIN/{path}")
    unshare_statics(binary)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="the unpacked wheel")
    parser.add_argument("libraries", type=Path, help="the folder to take them from")
    parser.add_argument("glibc", help="the oldest version that it runs on")
    arguments = parser.parse_args()

    package, target = arguments.wheel / "gammad", arguments.wheel / "gammad.libs"
    target.mkdir()
    for binary in [*package.glob("*.so"), *package.glob("bin/*")]:
        graft(binary, arguments.libraries, target)

    (metadata,) = arguments.wheel.glob("*.dist-info/WHEEL")
    tag = f"manylinux_{arguments.glibc.replace('.', '_')}_"
    metadata.write_text(re.sub(r"(?<=-)linux_", tag, metadata.read_text()))


if __name__ == "__main__":
    main()

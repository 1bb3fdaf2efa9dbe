"""Compares two builds of a library, and two sets of its headers, with abidiff.

Each public function returns its complaints. Additions bring none.
"""

import re
from pathlib import Path

from release import attempt, output

# abidiff's exit status is a set of bits. These two say that it could not compare.
ABIDIFF_ERROR = 1 | 2
# The release exported this by a pattern that was too wide. No header declares it.
NOT_PUBLIC = "ValidateElements"
NOT_PUBLIC_RULE = f"[suppress_function]\nname_regexp = ^gammad::{NOT_PUBLIC}\n"


def _abidiff(old: Path, new: Path, *options: object) -> list[str]:
    result = attempt(
        "abidiff", "--no-default-suppression", "--no-added-syms", *options, old, new
    )
    failed = result.returncode < 0 or result.returncode & ABIDIFF_ERROR
    assert not failed, f"abidiff failed: {result.stdout}{result.stderr}"
    return [result.stdout] if result.returncode else []


def _code(headers: Path) -> str:
    """The text of all the headers, without comments."""
    texts = (path.read_text() for path in sorted(headers.rglob("*.h*")))
    return re.sub(r"//.*", "", "\n".join(texts))


def _symbols(library: Path) -> set[str]:
    return set(output("nm", "-Dj", "--defined-only", library).split())


def _hide_private_types(headers: Path, file: Path) -> Path:
    """Tells abidiff to ignore the types that the headers name and never define.

    Its own --headers-dir would also ignore std::optional<double>, absl::StatusOr<Spec>
    and every other type from another library's header, which callers do depend on.
    """
    declared = r"^(?:class|struct|typedef struct \w+) (\w+);"
    names = "|".join(re.findall(declared, _code(headers), re.M))
    file.write_text(
        f"[suppress_type]\nname_regexp = ^(gammad::)?({names})$\n" + NOT_PUBLIC_RULE
    )
    return file


def describe(binary: Path, file: Path) -> Path:
    """Writes the exported functions and their types as XML, which abidiff reads too."""
    output("abidw", "--exported-interfaces-only", "--out-file", file, binary)
    return file


def library_complaints(old: Path, new: Path, headers: Path, work: Path) -> list[str]:
    """What the `new` library has lost or changed. `headers` are those of `old`."""
    assert NOT_PUBLIC not in _code(headers)
    symbols = {name for name in _symbols(old) if NOT_PUBLIC not in name}
    today = _symbols(new)
    assert symbols, f"{old} exports nothing"
    complaints = [f"{name} is not exported" for name in sorted(symbols - today)]
    descriptions = describe(old, work / "old.xml"), describe(new, work / "new.xml")
    # Without debug information, abidiff compares a function's name and nothing else.
    # A constructor's second symbol is an alias, and shares that of the first.
    for library, description in zip((old, new), descriptions, strict=True):
        text = description.read_text()
        known = set(re.findall(r"(?:elf-symbol-id|alias)='([^']+)'", text))
        complaints += [
            f"{name} has no debug information in {library}: give its target -g in "
            "tests/released/CMakeLists.txt"
            for name in sorted((symbols & today) - known)
        ]
    hidden = _hide_private_types(headers, work / "private.suppressions")
    return complaints + _abidiff(*descriptions, "--suppressions", hidden)


def _public_members(code: str) -> list[str]:
    """Each Type::member that is a field of a struct, or an inline method of a class."""
    found = []
    definition = r"(template .*\n)?^(struct|class) (\w+) \{\n((?:.*\n)*?)\};"
    for template, keyword, name, body in re.findall(definition, code, re.M):
        owner = f"{name}<double>" if template else name
        public = body.split(" private:")[0]
        method = r"^  \w[^(=\n]* (operator\(\)|\w+)\([^;{]*\{"
        methods = re.findall(method, public, re.M)
        fields = re.findall(r"^  \w[^(=;]*?\s(\w+)(?:\[.*\])?(?: = .*)?;", public, re.M)
        found += [f"{owner}::{m}" for m in methods + fields * (keyword == "struct")]
    return found


def probe_source(headers: Path) -> str:
    """A library's source, whose functions take every type that the headers define.

    abidiff sees only what an exported function reaches. libgammad's own functions miss
    the constants, and the types that only inline code and templates use.
    """
    code = _code(headers)
    defined = r"(template .*\n)?^(?:struct|class|enum class) (\w+) [:{]"
    types = [
        f"{name}<double>" if template else name
        for template, name in re.findall(defined, code, re.M)
    ]
    types += re.findall(r"^(?:using (?=[A-Z])|\} )(\w+)(?: =|;)", code, re.M)
    constants = re.findall(r"^constexpr \w+ (k\w+) =", code, re.M)
    constants += re.findall(r"\b(GAMMAD_\w+) = \d", code)
    inline = re.findall(r"^(?:GAMMAD_FN|inline|T) [^(=]*?(\w+)(?:\(| =)", code, re.M)

    files = sorted(path.relative_to(headers) for path in headers.rglob("*.h*"))
    lines = [f"#include <{file}>" for file in files]
    lines += ["using namespace gammad;"]
    lines += [f"void Takes{n}({name}*) {{}}" for n, name in enumerate(types)]
    lines += [
        f"enum class Constant{name} : long {{ value = {name} }};" for name in constants
    ]
    lines += [f"void Takes(Constant{name}) {{}}" for name in constants]
    # A new name changes no layout, so abidiff allows it. A caller's source does not.
    lines += [f"using gammad::{name};" for name in inline]
    for n, member in enumerate(_public_members(code)):
        owner = member.rpartition("::")[0]
        lines += [f"struct Uses{n} : {owner} {{ using {member}; }};"]
    return "\n".join(lines) + "\n"


def build_probe(source: Path, headers: Path, library: Path) -> list[str]:
    """Compiles that source on a set of headers. Returns the compiler's errors."""
    # g++ would describe a class with virtual methods only beside its table of them.
    options = ["-std=c++20", "-g", "-femit-class-debug-always", "-shared", "-fPIC"]
    result = attempt("g++", *options, f"-I{headers}", source, "-o", library)
    return [result.stderr] if result.returncode else []


def header_complaints(source: Path, old: Path, headers: Path, work: Path) -> list[str]:
    """What `headers` have lost or changed, beside `old`, a build of that source."""
    new = work / old.name
    return build_probe(source, headers, new) or _abidiff(old, new)


def lost_files(old: Path, new: Path) -> list[str]:
    files = [path.relative_to(old) for path in old.rglob("*") if path.is_file()]
    assert files, f"{old} is empty"
    return [f"{file} is not installed" for file in files if not (new / file).is_file()]

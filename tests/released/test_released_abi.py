"""libgammad.so.0 and its headers have lost and changed nothing since the release."""

import abi
import pytest
import release
from planting import edited, edited_copy


@pytest.fixture(scope="module")
def header_complaints(released, tmp_path_factory):
    folder = tmp_path_factory.mktemp("probe")
    source, old = folder / "probe.cc", folder / "probe.so"
    source.write_text(abi.probe_source(released.headers))
    assert not abi.build_probe(source, released.headers, old)
    return lambda headers, work: abi.header_complaints(source, old, headers, work)


def test_the_library_keeps_its_symbols_and_their_types(released, today, tmp_path):
    complaints = abi.library_complaints(
        released.library, today.library, released.headers, tmp_path
    )
    assert not complaints, "\n".join(complaints)


def test_the_headers_keep_their_types_and_constants(header_complaints, today, tmp_path):
    complaints = header_complaints(today.headers, tmp_path)
    assert not complaints, "\n".join(complaints)


@pytest.mark.parametrize("folder", ["bin", "include", "share/gammad"])
def test_every_file_is_still_installed(released, today, folder):
    assert not abi.lost_files(released.prefix / folder, today.prefix / folder)


def test_a_lost_header_is_caught(released, tmp_path):
    headers = edited_copy(released.headers, tmp_path / "include")
    (headers / "gammad/kernels/tree.h").unlink()
    complaints = abi.lost_files(released.headers, headers)
    assert complaints == ["gammad/kernels/tree.h is not installed"]


# Words that the complaint must have, a header, a text in it, and its new form.
LAYOUT_BREAKS = [
    ("int added", "client/request.h", "  bool log", "  int added;\n  bool log"),
    # Two fields trade places, and the size stays.
    ("uint64_t above", "client/client.h", "uint64_t below = 0;", "uint64_t swap;"),
    ("uint64_t below", "client/client.h", "uint64_t above = 0;", "uint64_t below;"),
    ("HistogramResult", "client/client.h", "uint64_t swap;", "uint64_t above;"),
    ("run_start_", "client/generator.h", "uint64_t run_start_", "int run_start_"),
    ("optional<float>", "kernels/moments.h", "<double> mean", "<float> mean"),
    ("kGrpc", "client/client.h", "  kGrpc,", "  kNew, kGrpc,"),
    ("vtable", "client/client.h", "  virtual const", "virtual int F(); virtual const"),
    ("gammad_summary", "gammad.h", "count, seed,", "seed, count,"),
    # No exported function reaches these.
    ("Strides", "kernels/job.h", "uint32_t scales;", "uint64_t scales;"),
    ("kDefaultBins", "client/distribution.h", "Bins = 32", "Bins = 64"),
    ("GAMMAD_BAD_INPUT", "gammad.h", "BAD_INPUT = 2", "BAD_INPUT = 9"),
]
SOURCE_BREAKS = [
    ("max_nodes", "client/client.h", "max_nodes", "most_nodes"),
    ("Slice", "kernels/spec.h", "Job Slice", "Job Part"),
    ("Fill", "client/generator.h", "Status Fill(", "Status Draw("),
    ("Tail", "client/distribution.h", "Tail", "Side"),
]
ADDITIONS = [
    ("client/client.h", "  Client With(", "  int Added() const;\n  Client With("),
    ("client/client.h", "  kInProcess,", "  kInProcess, kAdded,"),
    ("client/request.h", "struct Request", "struct Added { int x; };\nstruct Request"),
    ("client/generator.h", "run_start_", "renamed_private_member_"),
    ("gammad.h", "NO_MEMORY = 4", "NO_MEMORY = 4, GAMMAD_ADDED = 9"),
]


@pytest.mark.parametrize("breaks", [LAYOUT_BREAKS, SOURCE_BREAKS])
def test_changed_headers_are_caught(header_complaints, released, tmp_path, breaks):
    # One compilation serves all the breaks, and each must be named.
    changes = [(f"gammad/{file}", *change) for _, file, *change in breaks]
    headers = edited_copy(released.headers, tmp_path / "include", *changes)
    report = "".join(header_complaints(headers, tmp_path))
    assert [words for words, *_ in breaks if words not in report] == [], report


def test_additions_to_headers_are_allowed(header_complaints, released, tmp_path):
    changes = [(f"gammad/{file}", *change) for file, *change in ADDITIONS]
    headers = edited_copy(released.headers, tmp_path / "include", *changes)
    assert not header_complaints(headers, tmp_path)


# A library in libgammad's style, which is small enough to build for each break.
SMALL_HEADER = """
namespace gammad {
class Nodes;
struct Spec { double shape; double scale; };
struct Client { Nodes* nodes; double Mean(const Spec& spec); };
}
"""
SMALL_LIBRARY = f"""{SMALL_HEADER}
class gammad::Nodes {{ public: int count; }};
double gammad::Client::Mean(const Spec& spec) {{ return spec.shape * nodes->count; }}
extern "C" int gammad_twice(int x) {{ return 2 * x; }}
"""


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (("double shape;", "int added; double shape;"), "-g", "type size changed"),
        (("(int x)", "(double x)"), "-g", "gammad_twice"),
        (("gammad_twice", "gammad_double"), "-g", "gammad_twice is not exported"),
        (("2 * x", "x + x"), "-g0", "no debug information"),
        (("int count;", "double private_field; int count;"), "-g", None),
        (('extern "C"', 'void Added() {} extern "C"'), "-g", None),
    ],
)
def test_only_a_break_in_a_library_is_caught(tmp_path, change, options, words):
    def build(name, text, options):
        source = tmp_path / f"{name}.cc"
        source.write_text(text)
        release.output(
            "g++", options, "-shared", "-fPIC", source, "-o", tmp_path / name
        )
        return tmp_path / name

    (tmp_path / "small.h").write_text(SMALL_HEADER)
    old = build("old", SMALL_LIBRARY, "-g")
    new = build("new", edited(SMALL_LIBRARY, change), options)
    report = "".join(abi.library_complaints(old, new, tmp_path, tmp_path))
    assert words in report if words else not report


def test_a_clone_without_the_release_is_an_error(tmp_path):
    release.output("git", "init", tmp_path)
    with pytest.raises(AssertionError, match="git fetch --unshallow"):
        release.check_history(tmp_path, release.COMMIT)

"""The installed library, from C++, C and Fortran, as a simulation builds with it."""

import ctypes
import re
import shutil
import subprocess
import sys

import gammad
import mpmath
import numpy as np
import pytest
from harness import BUILD, ROOT, environment

EXAMPLES = ROOT / "examples"


def output(*command, cwd=None, **env):
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment(**env),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    output("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def examples(prefix):
    folder = prefix.with_name("examples")
    output(
        "cmake",
        "-G",
        "Ninja",
        "-S",
        EXAMPLES,
        "-B",
        folder,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        "-DMPI_EXECUTABLE_SUFFIX=.mpich",
    )
    output("cmake", "--build", folder)
    return folder


def test_public_headers_and_symbols_show_no_grpc(prefix):
    for header in (prefix / "include").rglob("*.h*"):
        assert not any(word in header.read_text() for word in ("grpc", "protobuf"))
    symbols = output("nm", "-DC", "--defined-only", next(prefix.rglob("libgammad.so")))
    assert " gammad::Client::Connect" in symbols and " gammad::v1::" not in symbols


def test_only_the_public_headers_are_installed(prefix):
    public = {path.name for path in (ROOT / "include/gammad").iterdir()}
    installed = {
        str(path.relative_to(prefix / "include/gammad"))
        for path in (prefix / "include").glob("*/**/*")
    }
    assert installed == public | {"device.hpp"}


def test_the_installed_manual_has_no_dead_link(prefix):
    links = [
        page.parent / target
        for page in (prefix / "share/doc").rglob("*.md")
        for target in re.findall(r"\]\(([^#:)]+)[#)]", page.read_text())
    ]
    assert len(links) > 100
    assert [link for link in links if not link.exists()] == []


@pytest.mark.parametrize(
    "language, source, target",
    [
        ("C", "checkpoint.c", "gammad::c"),
        ("C", "checkpoint.c", "gammad::client"),
        ("CXX", "device.cc", "gammad::device"),
        ("Fortran", "checkpoint.f90", "gammad::fortran"),
    ],
)
def test_a_project_of_one_language_needs_no_abseil(
    daemon, prefix, tmp_path, language, source, target
):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    (tmp_path / "device.cc").write_text(
        "#include <gammad/device.hpp>\n#include <cstdio>\n"
        'int main() { std::printf("%.17g", gammad::device::Sequence(42, 7)'
        ".Gamma(0, 0.5, 1 / 3.0)); }"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.20)\nproject(one LANGUAGES {language})\n"
        "find_package(gammad 0.1 REQUIRED)\nfind_package(gammad REQUIRED)\n"
        f"add_executable(one {source})\ntarget_link_libraries(one PRIVATE {target})\n"
    )
    options = f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_absl=ON"
    output("cmake", "-G", "Ninja", "-B", "build", *options, cwd=tmp_path)
    output("cmake", "--build", "build", cwd=tmp_path)
    printed = output("build/one", "saved", cwd=tmp_path, GAMMAD_SERVER=daemon.address)
    assert float(printed.split()[0]) == gammad.default_rng(42, stream=7).gamma(
        0.5, rate=3
    )


def test_a_position_passes_between_c_fortran_and_python(
    daemon, prefix, examples, tmp_path
):
    (found,) = prefix.rglob("gammad.pc")
    options = output(
        "pkg-config", "--cflags", "--libs", "gammad-c", PKG_CONFIG_LIBDIR=found.parent
    )
    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    output(
        "gcc",
        *strict,
        EXAMPLES / "checkpoint.c",
        "-o",
        tmp_path / "c",
        *options.split(),
    )
    programs = [
        tmp_path / "c",
        examples / "checkpoint_fortran",
        examples / "checkpoint_c",
    ]
    if not shutil.which("gfortran"):
        pytest.skip("there is no gfortran")

    saved, shapes, values = tmp_path / "position", [0.5, 1, 1.5] * 2, []
    client = gammad.connect(daemon.address)
    env = {"GAMMAD_SERVER": daemon.address}
    for program in programs:
        values += map(float, output(program, saved, **env).split())
        generator = client.generator(position=saved.read_text())
        values += list(generator.gamma(shapes, rate=3))
        saved.write_text(generator.position)
    assert values == list(
        client.gamma(shapes * 6, rate=3, seed=42, stream=7, devices="cpu")
    )


@pytest.fixture(scope="module")
def fortran(prefix, tmp_path_factory):
    """Builds a program as Fortran 2008, runs it, and returns its lines."""
    if not shutil.which("gfortran"):
        pytest.skip("there is no gfortran")
    library = next(prefix.rglob("libgammad.so")).parent
    folder = tmp_path_factory.mktemp("fortran")
    compiler = [
        "gfortran",
        "-std=f2008",
        "-Wall",
        "-Werror",
        "-fcheck=bounds",
        f"-J{folder}",
    ]
    output(*compiler, "-c", prefix / "share/gammad/gammad.f90", "-o", folder / "m.o")

    def lines_of(name, **env):
        sources = folder / "m.o", ROOT / "tests/library" / name
        output(
            *compiler,
            "-fopenmp",
            *sources,
            f"-L{library}",
            "-lgammad",
            "-o",
            folder / "f",
        )
        return output(folder / "f", LD_LIBRARY_PATH=library, **env).splitlines()

    return lines_of


def test_fortran_takes_any_rank_and_real32_and_counts_from_one(fortran):
    lines, rng = fortran("ranks.f90"), gammad.default_rng(42)
    shapes, rates = np.arange(0.5, 6, 1), np.arange(1, 7).tolist() + [1]
    expected = [
        rng.gamma(shapes, scale=2, size=(2, 6)).ravel(),
        rng.gamma(2.5, rate=rates, dtype="float32"),
        rng.gamma(1, size=2),
        rng.spawn(2)[1].gamma(3, rate=2, size=12),
        [gammad.default_rng(1).moments(2, size=1000).mean],
    ]
    for line, values in zip(lines, expected, strict=False):
        assert list(map(float, line.split())) == list(values)
    assert lines[5].startswith("element 4: rate is -1")
    assert "(3, 2), which do not broadcast to the result's (2, 3)" in lines[6]
    assert lines[7].startswith("edges(1) is 1 and edges(2) is 0")


def test_fortrans_threads_take_each_sample_once_and_no_argument_is_ignored(
    daemon, fortran, tmp_path
):
    lines = fortran("sharing.f90", cwd=tmp_path, GAMMAD_SERVER=daemon.address)
    expected = np.sort(gammad.default_rng(42).gamma(2.5, size=400_000))
    for drawn in np.fromfile(tmp_path / "drawn").reshape(2, -1):
        assert np.array_equal(np.sort(drawn), expected)
    assert lines == [
        *["2 shape is required"] * 3,
        "2 shape is given twice; give only one of them",
        "2 scale is given twice; give only one of them",
        "2 shape is given twice; give only one of them",
        '2 beta has no parameter "shape"; it takes a, b',
        "2 width must be the size of alpha, or be left out",
        "gammad-position/1 algorithm=1 seed=42 stream=0 offset=400000 end",
    ]


@pytest.mark.parametrize(
    "setter, arguments, words",
    [
        ("stream", [ctypes.c_uint64(1)], "which a generator"),
        ("offset", [ctypes.c_uint64(1)], "which a generator"),
        ("devices", [b"cpu"], "runs in this process"),
    ],
)
def test_a_c_generator_ignores_nothing_of_a_request(prefix, setter, arguments, words):
    c = ctypes.CDLL(next(prefix.rglob("libgammad.so")))
    c.gammad_request_new.restype = ctypes.c_void_p
    c.gammad_error_message.restype = ctypes.c_char_p
    rng, request = ctypes.c_void_p(), ctypes.c_void_p(c.gammad_request_new())
    out, u64 = (ctypes.c_double * 4)(), ctypes.c_uint64
    assert c.gammad_default_rng(u64(7), u64(0), ctypes.byref(rng)) == 0
    assert c.gammad_generator_fill(rng, request, out, u64(4)) == 0
    getattr(c, f"gammad_set_{setter}")(request, *arguments)
    assert c.gammad_generator_fill(rng, request, out, u64(4)) == 2
    assert words in c.gammad_error_message().decode()


def test_the_fortran_module_keeps_to_2008_and_to_the_c_api(daemon, fortran):
    lines = fortran("calls.f90", GAMMAD_SERVER=daemon.address)
    spec = {"shape": 2, "scale": 3, "seed": 2**64 - 1, "offset": 5, "count": 100_000}
    x = daemon.sample(**spec)
    assert float(lines[0]) == x[-1] and float(lines[1]) == np.float32(x[-1])
    assert float(lines[2]) == daemon.moments(**spec)["mean"]
    assert list(map(int, lines[3].split())) == list(np.histogram(x, [0, 1, 9, 1e9])[0])
    assert lines[4].startswith("2 element 2: rate is -1") and "only one" in lines[5]


@pytest.fixture(params=["c", "cc", "f90"])
def in_each_language(request, daemon, prefix, tmp_path):
    """Runs one of three programs that do the same, and returns its lines."""

    def lines_of(name):
        source, env = f"{name}.{request.param}", {"GAMMAD_SERVER": daemon.address}
        if request.param == "f90":
            return request.getfixturevalue("fortran")(source, **env)
        (found,) = prefix.rglob("gammad.pc")
        options = output(
            "pkg-config", "--cflags", "--libs", "gammad", PKG_CONFIG_PATH=found.parent
        )
        compiler = {"c": "gcc -std=c99", "cc": "g++ -std=c++20"}[request.param]
        path = ROOT / "tests/library" / source
        output(*compiler.split(), path, "-o", tmp_path / "a", *options.split())
        return output(tmp_path / "a", **env).splitlines()

    lines_of.suffix = request.param
    return lines_of


def test_each_language_runs_a_model(in_each_language):
    lines = in_each_language("model")
    text = "a = gamma(t[1, 0]) + c\nb = a * w[2]\nreturn a, b"
    model = gammad.Model(text, t=[[1, 2, 3], [4, 5, 6]], c=0.5, w=[1, 2, 3])
    tail = gammad.default_rng(7).quantiles(model, 0.9, size=5000, result="b")
    assert list(map(float, lines[:-1])) == [
        *np.column_stack([*gammad.default_rng(42).sample(model, 3).values()]).flat,
        gammad.default_rng(7).moments(model, size=5000)["b"].standard_error,
        tail.values,
        tail.shortfalls,
        *tail.intervals,
    ]
    assert lines[-1].startswith("2 line 2 of the model, first in scenario 0: the index")


def test_a_simulation_calls_a_model_at_each_step(daemon, examples):
    if not shutil.which("gfortran"):
        pytest.skip("there is no gfortran")
    assert len(output(examples / "wear", GAMMAD_SERVER=daemon.address).split("\n")) > 9


def test_each_language_has_the_family_and_the_tails(in_each_language):
    lines = in_each_language("family")
    rng, alpha = gammad.default_rng(42), [0.5, 2, 1]
    tail = gammad.default_rng(7).quantiles(
        probabilities=0.9, distribution="standard_t", df=4, size=5000
    )
    assert list(map(float, lines[:-1])) == [
        *rng.beta(2, 0.5, 2),
        *rng.poisson(1e17, 2),
        *rng.dirichlet(alpha, 2).flat,
        *rng.dirichlet(alpha, 2, component=0, log=True),
        *rng.truncated_gamma(2, low=1, high=3, rate=4, size=2),
        gammad.special.gamma_quantile(0.25, 3, rate=2, upper=True),
        tail.values,
        tail.shortfalls,
    ]
    refusal = {"c": "b is -1", "cc": "whole rows", "f90": "must be 3"}
    assert lines[-1].startswith("2 ") and refusal[in_each_language.suffix] in lines[-1]


def test_each_language_draws_by_index(in_each_language):
    lines = in_each_language("sequence")
    sequence, at = gammad.Sequence(42, 7), [900, 3, 2**40]
    rng = gammad.default_rng(42, stream=7, offset=900)
    expected = [
        *sequence.gamma([0.5, 0, 7], rate=3, at=at),
        *sequence.beta(2, 0.5, log=True, at=at),
        *sequence.binomial(1000, 0.7, at=at),
        rng.binomial(1000, 0.7),
        *rng.multinomial(50, [0.25, 0.7, 0.05]),
        *[np.nan] * 2,
    ]
    np.testing.assert_array_equal(list(map(float, lines[:-1])), expected)
    assert lines[-1].startswith("2 n is nan") and "that an f64 holds" in lines[-1]


def test_the_c_api_reads_batches_and_reports_misuse(daemon, prefix):
    c = ctypes.CDLL(next(prefix.rglob("libgammad.so")))
    c.gammad_error_message.restype = ctypes.c_char_p
    c.gammad_request_new.restype = ctypes.c_void_p
    u64, at = ctypes.c_uint64, ctypes.byref
    client, reader, data, count = *(ctypes.c_void_p() for _ in range(3)), u64()
    assert c.gammad_connect(f"unix:{prefix}/none".encode(), 0, at(client)) == 3
    assert b"no daemon answers" in c.gammad_error_message()
    assert c.gammad_connect(daemon.address.encode(), 0, at(client)) == 0
    request = ctypes.c_void_p(c.gammad_request_new())
    c.gammad_set_seed(request, u64(3))
    assert c.gammad_reader_new(client, request, u64(2500), u64(1000), at(reader)) == 0
    batches = []
    while c.gammad_reader_next(reader, at(data), at(count)) == 0 and count.value:
        batches.append(ctypes.string_at(data, 8 * count.value))
    assert list(map(len, batches)) == [8000, 8000, 4000]
    assert b"".join(batches) == daemon.sample(shape=1, seed=3, count=2500).tobytes()

    out = (ctypes.c_double * 4)(1, 1, 1, 1)
    assert c.gammad_fill(None, request, out, u64(4), None) == 2
    c.gammad_set_shapes(request, out, u64(3))
    assert c.gammad_fill(client, request, out, u64(4), None) == 2
    assert b"has 3 elements" in c.gammad_error_message()
    c.gammad_reader_free(reader)
    c.gammad_request_free(request)
    c.gammad_disconnect(client)


def test_the_option_price_is_right_and_the_same_for_any_ranks(
    daemon, examples, tmp_path
):
    if not (examples / "variance_gamma").exists():
        pytest.skip("there is no MPI")

    def price(name, ranks, rounds):
        command = [
            "mpiexec.mpich",
            "-n",
            ranks,
            examples / "variance_gamma",
            tmp_path / name,
        ]
        return float(
            output(
                *command,
                rounds,
                GAMMAD_SERVER=daemon.address,
                UCX_TLS="sm,self",
                UCX_LOG_LEVEL="error",
            )
        )

    price("restarted", 3, 1)
    assert price("restarted", 2, 3) == price("whole", 1, 4)

    # By the characteristic function, with no gamma density: Lewis's formula.
    def transform(u):
        z = u - 0.5j
        drift = 0.1 + mpmath.log(1 + 0.14 * 0.2 - 0.12**2 * 0.1) / 0.2
        spread = (1 + 0.14j * 0.2 * z + 0.12**2 * 0.1 * z * z) ** -5
        phase = mpmath.exp(1j * u * mpmath.log(100 / 90) + 1j * z * drift)
        return (phase * spread).real / (u * u + 0.25)

    integral = mpmath.quad(transform, [0, 1, 5, 20, 50, 100, 300, 1000])
    exact = 100 - mpmath.sqrt(9000) * mpmath.exp(-0.1) * integral / mpmath.pi
    # A path's price has a standard deviation below 6.
    assert abs(price("whole", 1, 0) - exact) < 5 * 6 / 2000


def test_the_stock_client_needs_only_the_proto_file(daemon, prefix, tmp_path):
    output(
        "protoc",
        f"-I{prefix}/share/gammad",
        f"--python_out={tmp_path}",
        "sampler.proto",
    )
    printed = output(
        sys.executable,
        EXAMPLES / "stock_client.py",
        daemon.address,
        PYTHONPATH=tmp_path,
    )
    x = daemon.sample(shape=2.5, rate=3, seed=42, count=10**6)
    assert list(map(float, printed.split())) == [10**6, x[0], x[-1]]


def test_the_c_api_takes_a_scale_a_rate_or_a_seed_back(daemon, prefix):
    c = ctypes.CDLL(next(prefix.rglob("libgammad.so")))
    c.gammad_request_new.restype = ctypes.c_void_p
    client, request = ctypes.c_void_p(), ctypes.c_void_p(c.gammad_request_new())
    assert c.gammad_connect(daemon.address.encode(), 0, ctypes.byref(client)) == 0
    out, seed = (ctypes.c_double * 4)(), ctypes.c_uint64()

    def fill():
        code = c.gammad_fill(
            client, request, out, ctypes.c_uint64(4), ctypes.byref(seed)
        )
        return code or list(out)

    c.gammad_set_seed(request, ctypes.c_uint64(3))
    c.gammad_set_scale(request, ctypes.c_double(5))
    c.gammad_set_rate(request, ctypes.c_double(2))
    assert fill() == 2
    c.gammad_unset_scale(request)
    assert fill() == list(daemon.sample(shape=1, rate=2, seed=3, count=4))
    c.gammad_unset_rate(request)
    assert fill() == list(daemon.sample(shape=1, seed=3, count=4))
    c.gammad_unset_seed(request)
    assert len(fill()) == 4 and seed.value != 3


def test_the_c_api_takes_a_distribution_by_name(daemon, prefix):
    c = ctypes.CDLL(next(prefix.rglob("libgammad.so")))
    c.gammad_request_new.restype = ctypes.c_void_p
    c.gammad_error_message.restype = ctypes.c_char_p
    client, request = ctypes.c_void_p(), ctypes.c_void_p(c.gammad_request_new())
    assert c.gammad_connect(daemon.address.encode(), 0, ctypes.byref(client)) == 0
    four, out = ctypes.c_uint64(4), (ctypes.c_double * 4)()
    assert c.gammad_set_parameter(request, b"rate", ctypes.c_double(2)) == 2
    assert c.gammad_set_distribution(request, b"gama") == 2
    assert c.gammad_set_distribution(request, b"gamma") == 0
    assert c.gammad_fill(client, request, out, four, None) == 2
    assert c.gammad_error_message() == b"shape is required"

    c.gammad_set_seed(request, ctypes.c_uint64(3))
    shapes = (ctypes.c_double * 4)(7, 7, 7, 7)
    assert c.gammad_set_parameter_array(request, b"shape", shapes, four) == 0
    assert c.gammad_set_parameter(request, b"rate", ctypes.c_double(2)) == 0
    assert c.gammad_fill(client, request, out, four, None) == 0
    assert list(out) == list(daemon.sample(shape=7, rate=2, seed=3, count=4))


# Greeting two daemons takes threads, and no thread can have a stack of 2^60 bytes.
FAILING_THREADS = """
import ctypes, os, sys
c, libc, client = ctypes.CDLL(sys.argv[1]), ctypes.CDLL(None), ctypes.c_void_p()
c.gammad_error_message.restype = ctypes.c_char_p
assert c.gammad_connect(sys.argv[2].encode(), 0, ctypes.byref(client)) == 0
attributes = ctypes.create_string_buffer(256)
libc.pthread_attr_init(attributes)
libc.pthread_attr_setstacksize(attributes, ctypes.c_size_t(2**60))
libc.pthread_setattr_default_np(attributes)
code = c.gammad_connect(sys.argv[2].encode(), 0, ctypes.byref(client))
print(code, c.gammad_error_message().decode(), flush=True)
os._exit(0)
"""


def test_the_c_api_does_not_blame_memory_for_every_failure(daemon, prefix):
    library = next(prefix.rglob("libgammad.so"))
    two = f"{daemon.address},unix:{prefix}/none"
    printed = output(sys.executable, "-c", FAILING_THREADS, library, two)
    assert printed.startswith("5 ") and "Resource temporarily unavailable" in printed

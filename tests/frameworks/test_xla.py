"""Our declarations of XLA's interface, and the CUDA handler on the test driver."""

import subprocess
import sys

import jax
import pytest
from stand_in import ROOT, on_the_cuda_driver


def compiled(root, library):
    source = ROOT / "tests/frameworks/xla_caller.cc"
    options = ["-std=c++20", "-shared", "-fPIC", f"-I{root}", "-o", library]
    command = ["g++", *options, f"-isystem{jax.ffi.include_dir()}", source]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("xla")
    result = compiled(ROOT, folder / "caller.so")
    assert result.returncode == 0, result.stderr
    return folder


def test_our_structs_are_jaxlibs_and_a_moved_field_is_caught(folder, tmp_path):
    header = "client/python/xla_abi.h"
    (tmp_path / header).parent.mkdir(parents=True)
    text = (ROOT / header).read_text().replace("unused[3]", "unused[2]")
    (tmp_path / header).write_text(text)
    assert "static assertion failed" in compiled(tmp_path, tmp_path / "a.so").stderr


CALLER = """
from ctypes import c_char_p, c_int64, c_void_p
pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
pointer_of.restype, pointer_of.argtypes = c_void_p, [ctypes.py_object, c_char_p]
handler = c_void_p(pointer_of(gammad._core.xla_handler(True), None))
caller = ctypes.CDLL("./caller.so").Sample
caller.restype = c_char_p
stream = cupy.cuda.Stream().__enter__()
a = np.array([0.01, 0.5, 3, 40], "float32")
seeds = np.array([7, 2**63 + 5], "uint64")
arrays = cupy.asarray(seeds), cupy.asarray(a), cupy.empty((2, 4))
def sample(name, operands):
    addresses = [array._address for array in arrays]
    sizes = c_int64(2), c_int64(4)
    return caller(handler, c_void_p(stream.ptr), name, operands, *addresses, *sizes)
"""


def test_the_cuda_handler_only_launches_on_xlas_stream(folder):
    script = """
for name, operands in ("gamma", b"seed,shape"), ("dirichlet", b"seed,alpha"):
    gammad.prepare("cuda", name)
    events()
    assert sample(name.encode(), operands) == b""
    assert events() == ["launch"]
    expected = [getattr(gammad.default_rng(int(seed)), name)(a) for seed in seeds]
    assert np.array_equal(arrays[2].get(), expected)
"""
    on_the_cuda_driver(CALLER + script, folder)


def test_a_faulty_gpu_is_xlas_error(folder):
    script = 'assert b"failed its self-test" in sample(b"gamma", b"seed,shape")'
    on_the_cuda_driver(CALLER + script, folder, GAMMAD_TEST_FAULTS="cuda:0=corrupt")


def test_the_check_for_a_real_gpu_passes_on_the_cpu():
    script = ROOT / "tests/gpu/check_jax.py"
    assert b"passed" in subprocess.check_output([sys.executable, script, "cpu"])

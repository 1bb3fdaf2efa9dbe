"""python -m gammad.torch."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from gammad.torch import __main__ as command
from gammad.torch import _engine, _hardware, _install, _kernels, _xpu_replacements
from stand_in import on_the_cuda_driver

GAMMAS = [f"Gamma({shape})" for shape in (1.1644, 1.4164, 2.3335, 10.076)]
NAMES = [*GAMMAS, "Poisson(30)", "Bernoulli bits", "Normal, twice"]


def rows_of(printed):
    """By name: the expected moments, and the words of each sampler's columns."""
    rows = {}
    for line in printed.splitlines():
        if line[:14].strip() and line.count("|") == 2:
            expected, theirs, ours = map(str.split, line[14:].split("|"))
            rows[line[:14].strip()] = SimpleNamespace(
                expected=expected, theirs=theirs, ours=ours, made=" ".join(ours[3:])
            )
    assert list(rows) == NAMES
    return rows


@pytest.fixture
def run(monkeypatch, capsys):
    def run(device="cpu"):
        monkeypatch.setattr(sys, "argv", ["", device, "--size=1e5", "--seed=0"])
        return command.main(), capsys.readouterr().out

    return run


def test_it_passes_on_the_cpu_and_says_where_each_row_was_made():
    arguments = [sys.executable, "-m", "gammad.torch", "--size=1e5", "--seed=0", "cpu"]
    printed = subprocess.check_output(arguments, text=True)
    rows = rows_of(printed).values()
    assert [row.made for row in rows] == ["cpu"] * 5 + ["PyTorch's kernel"] * 2
    for row in rows:
        mean, variance = map(float, row.expected)
        assert row.theirs[2] == row.ours[2] == "passed"
        assert abs(float(row.ours[0]) - mean) < 6 * (variance / 1e4) ** 0.5
    assert f"PyTorch {torch.__version__}" in printed
    assert f"cpu: {_hardware.describe(torch.device('cpu'))}\n" in printed
    assert printed.endswith("gammad passed on cpu.\n")


@pytest.fixture
def xpu_faults():
    """The CPU's samplers, with the faults of PyTorch 2.10's on XPU."""
    rng, period = torch.Generator().manual_seed(0), 14_336
    normals, calls = torch.randn(10**6, dtype=torch.float64, generator=rng), []

    def replaying(name):
        theirs = torch.library.get_kernel(f"aten::{name}", "CPU")

        def kernel(keys, first, *rest, **keywords):
            x = theirs.call_boxed(keys, first, *rest, **keywords)
            x.view(-1).copy_(x.view(-1)[torch.arange(x.numel()) % period])
            return x

        return kernel

    def reserving_half(keys, out, *rest, **keywords):
        calls.append(out.numel() // 2)
        return out.copy_(normals[sum(calls) :][: out.numel()])

    kernels = {
        n: replaying(n) for n in ("_standard_gamma", "poisson", "bernoulli_.Tensor")
    }
    library = torch.library.Library("aten", "IMPL")
    for name, kernel in (kernels | {"normal_": reserving_half}).items():
        library.impl(name, kernel, "CPU", with_keyset=True)
    yield
    library._destroy()


@pytest.mark.filterwarnings("ignore:(?s).*Overriding a previously registered")
@pytest.mark.parametrize("mended", [True, False])
def test_it_shows_the_faults_and_fails_unless_install_mends_them(
    mended, xpu_faults, run, monkeypatch
):
    if mended:
        kernels = _install._KERNELS["CPU"] | _xpu_replacements.kernels_for("2.10.0")
        monkeypatch.setitem(_install._KERNELS, "CPU", kernels)
    status, printed = run()
    rows = rows_of(printed)
    assert {row.theirs[2] for row in rows.values()} == {"failed"}
    assert all(f"PyTorch, {name}: Repeated" in printed for name in NAMES)
    failed = [name for name, row in rows.items() if row.ours[2] != "passed"]
    assert (status, failed) == ((0, []) if mended else (1, NAMES[-2:]))


def test_right_samples_from_the_host_fail(run, monkeypatch):
    monkeypatch.setattr(_engine, "queue_of", lambda device: (_engine.SYCL, 8, 0))
    monkeypatch.setattr(_kernels, "try_on_cpu", lambda *_, **__: None)
    status, printed = run()
    rows = list(rows_of(printed).values())[:5]
    assert {(row.ours[2], row.made) for row in rows} == {("passed", "the host")}
    (reason,) = [line for line in printed.splitlines() if "came from the host" in line]
    assert "SYCL" in reason
    assert status == 1 and printed.endswith("gammad FAILED on cpu.\n")


def test_a_device_that_is_not_there_fails(run):
    status, printed = run("xpu:99")
    assert status == 1 and "xpu:99 cannot be used: " in printed


def test_it_names_an_xpu_and_its_driver(monkeypatch):
    gpu = SimpleNamespace(name="Max 1550", driver_version="1.6.3", platform_name="L0")
    device = torch.device("xpu:1")
    monkeypatch.setattr(torch.xpu, "get_device_properties", {device: gpu}.get)
    assert _hardware.describe(device) == "Max 1550, driver 1.6.3, on L0"


def test_it_names_an_nvidia_gpu_and_its_driver(tmp_path):
    (tmp_path / "version").write_text(
        "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.65.06  Release\n"
    )
    script = r"""
import pathlib, re, types, torch
from gammad.torch import _hardware
torch.cuda.get_device_properties = lambda device: types.SimpleNamespace(name="H100")
for file, release in ("version", "580.65.06"), ("absent", "of unknown release"):
    _hardware._NVIDIA_MODULE = pathlib.Path(file)
    found = _hardware.describe(torch.device("cuda:0"))
    assert re.fullmatch(rf"H100, driver {release}, for CUDA 1\d\.\d", found), found
"""
    on_the_cuda_driver(script, tmp_path)

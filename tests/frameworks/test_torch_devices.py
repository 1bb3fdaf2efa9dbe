"""Devices other than the CPU, as far as they can be tried without a GPU."""

import contextlib
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import gammad.torch
import pytest
import torch
from gammad._libraries import place_for, queue_for
from gammad.torch import Gamma, _engine, _routes, _seeds
from stand_in import ROOT, on_the_cuda_driver
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode

# PyTorch cannot use the test driver. So these tensors call themselves the CPU's, but
# lie in the driver's memory, and take the queue that a CUDA tensor would.
TENSORS = """
import torch
from gammad.torch import _engine
stream = cupy.cuda.Stream().__enter__()
torch._C._cuda_getCurrentRawStream = lambda index: stream.ptr
queue = _engine.queue_of(torch.device("cuda:0"))
_engine.queue_of = lambda device: queue
def tensor(array):
    memory = (ctypes.c_char * array._like.nbytes).from_address(array._address.value)
    dtype = getattr(torch, array.dtype.name)
    return torch.frombuffer(memory, dtype=dtype).view(array.shape)
a = np.array([0.001, 0.5, 3, 40], "float32")
shapes, seed = tensor(cupy.asarray(a)), cupy.asarray(np.array(7))
out = cupy.empty((50, 4), "float32")
def fill(name="gamma", parameter="shape", floor=None):
    _engine.fill(name, {parameter: shapes}, tensor(out), tensor(seed), False, floor)
def expected(seed, name="gamma", size=(50, 4)):
    return getattr(gammad.default_rng(seed), name)(a, size=size, dtype="float32")
"""


def test_on_cuda_a_call_is_one_launch_and_a_replay_reads_a_new_seed(tmp_path):
    script = """
gammad.prepare("cuda", ["gamma", "dirichlet"])
events()
fill(floor=1e-30)
assert events() == ["launch"]
assert np.array_equal(out.get(), expected(7).clip(np.float32(1e-30)))
events()
fill("dirichlet", "alpha")
assert events() == ["launch"]
assert np.array_equal(out.get(), expected(7, "dirichlet", 50))

kept = cupy.asarray(np.tile(a, (50, 1)))
wide = tensor(kept)
_engine.fill("gamma", {"shape": wide}, tensor(out), tensor(seed), False, same=1)
assert (out.get() == expected(7, size=4)).all()

gammad.prepare("cuda", "normal")
events()
_engine.fill("normal", {"loc": 2.0}, tensor(out), tensor(seed), False)
assert events()[-1:] == ["launch"]
normals = gammad.default_rng(7).normal(2, size=(50, 4), dtype="float32")
assert np.array_equal(out.get(), normals)

_engine.evaluate("gamma_cdf", {"x": shapes, "shape": shapes}, tensor(out))
import gammad.special
assert (out.get() == gammad.special.gamma_cdf(a, a, dtype="float32")).all()

handle, graph, ready = ctypes.c_void_p(stream.ptr), ctypes.c_void_p(), ctypes.c_void_p()
with cupy.cuda.Device():
    cupy.call("cuStreamBeginCapture_v2", handle, 0)
    fill()
    cupy.call("cuStreamEndCapture", handle, ctypes.byref(graph))
    no_flags = ctypes.c_uint64(0)
    cupy.call("cuGraphInstantiateWithFlags", ctypes.byref(ready), graph, no_flags)
    for number in np.array([8]), np.array([9]):
        source = ctypes.c_void_p(number.ctypes.data)
        seed._copy("cuMemcpyHtoDAsync_v2", seed._address, source)
        cupy.call("cuGraphLaunch", ready, handle)
        assert np.array_equal(out.get(), expected(int(number[0])))

# A seed from another device's generator would be frozen into the graph.
_engine.is_capturing = lambda device: True
elsewhere = torch.empty((), dtype=torch.int64, device="meta")
try:
    _engine.fill("gamma", {"shape": shapes}, tensor(out), elsewhere, False)
except RuntimeError as error:
    assert "each replay" in str(error)
else:
    raise AssertionError
"""
    on_the_cuda_driver(TENSORS + script, tmp_path)


def test_a_faulty_gpu_is_an_error_and_not_a_detour_through_the_host(tmp_path):
    script = "import pytest\npytest.raises(gammad.DataLossError, fill)"
    on_the_cuda_driver(TENSORS + script, tmp_path, GAMMAD_TEST_FAULTS="cuda:0=corrupt")


def test_another_device_goes_through_the_host_with_one_warning():
    """PyTorch's lazy tensors are a real device of another kind."""
    script = """
import warnings, torch, torch._lazy.ts_backend
from gammad.torch import Dirichlet, Gamma
torch._lazy.ts_backend.init()
def outcome(device):
    torch.manual_seed(1)
    a = torch.tensor([0.5, 3], device=device, requires_grad=True)
    x = Gamma(a, 2.0).rsample([5]) * Dirichlet(a).rsample([5])
    assert x.device.type == device
    return x.cpu(), torch.autograd.grad(x.sum(), a)[0].cpu()
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    torch.testing.assert_close(outcome("lazy"), outcome("cpu"))
    # Either parameter may stay on the CPU, and get its gradient there.
    def mixed(first, second, values, wanted):
        torch.manual_seed(1)
        a = torch.tensor(values, device=first, requires_grad=wanted)
        rate = torch.tensor([0.5, 3], device=second, requires_grad=True)
        x = Gamma(a, rate).rsample([5]) + Gamma(rate, a).icdf(0.3)
        assert x.device.type == second
        x.sum().backward()
        return x.cpu(), rate.grad.cpu(), a.grad
    for case in (2.5, False), (2.5, True), ([1.0, 2.0], False):
        here = mixed("cpu", "cpu", *case)
        torch.testing.assert_close(mixed("cpu", "lazy", *case), here)
assert ["of lazy:0 through the host" in str(w.message) for w in caught] == [True]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_sycl_queue_with_no_bridge_goes_through_the_host(monkeypatch):
    torch.manual_seed(1)
    expected = Gamma(0.5, 2.0).sample([9])
    monkeypatch.setattr(_engine, "queue_of", lambda device: (_engine.SYCL, 8, 0))
    monkeypatch.setattr(gammad.torch._kernels, "try_on_cpu", lambda *_, **__: None)
    monkeypatch.setattr(_routes, "_warned", set())
    torch.manual_seed(1)
    with pytest.warns(UserWarning, match="through the host: .*SYCL"):
        assert torch.equal(Gamma(0.5, 2.0).sample([9]), expected)


def test_amds_gpus_are_not_taken_for_nvidias(monkeypatch):
    monkeypatch.setattr(torch.version, "hip", "7.0")
    monkeypatch.setattr(torch._C, "_cuda_getCurrentRawStream", lambda _: 8, False)
    assert _engine.queue_of(torch.device("cuda:1")) == (_engine.HIP, 8, 1)


@pytest.fixture(params=["cuda", "xpu"])
def gpus(request, monkeypatch):
    """Two GPUs, of which the first is current, and `capturing` is recording a graph."""
    state = SimpleNamespace(kind=request.param, current=0, capturing=None)
    state.generators = (
        torch.Generator().manual_seed(0),
        torch.Generator().manual_seed(0),
    )

    @contextlib.contextmanager
    def switch(device):
        before, state.current = state.current, device.index
        yield
        state.current = before

    for name, value in {
        "current_device": lambda: state.current,
        "device": switch,
        "is_current_stream_capturing": lambda: state.current == state.capturing,
        "default_generators": state.generators,
    }.items():
        monkeypatch.setattr(getattr(torch, state.kind), name, value, raising=False)
    torch.default_generator.manual_seed(0)
    return state


def test_which_generator_gives_a_gpus_seed(gpus):
    device, sources = torch.device(gpus.kind, 1), []

    class NoDraws(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), keywords=None):
            if function is torch.randint:
                return sources.append(keywords["device"])
            return function(*arguments, **(keywords or {}))

    with NoDraws():
        _seeds.portable_seed(device, None)
        _seeds.seed_from(device, None)
        _seeds.seed_from(device, torch.Generator())
        make_fx(lambda: _seeds.portable_seed(device, None))()
        for gpus.capturing in 0, 1:
            _seeds.portable_seed(device, None)
    own = str(device)
    assert [*map(str, sources)] == ["cpu", own, "cpu", own, "cpu", own]


def test_ranks_that_seed_only_their_gpus_apart_differ(gpus):
    def seed(rank, kind=gpus.kind, generator=None):
        torch.default_generator.manual_seed(0)
        gpus.generators[1].manual_seed(rank)
        return _seeds.portable_seed(torch.device(kind, 1), generator).item()

    ranks = [0, 1, 2, 2**63, 2**64 - 1]
    assert len({*map(seed, ranks), *map(seed, ranks)}) == len(ranks)
    assert seed(0) == seed(0, "cpu") == seed(5, generator=torch.default_generator)


@pytest.mark.parametrize("kind", ["cuda", "xpu"])
def test_a_tensors_own_device_gives_the_stream(kind, monkeypatch):
    def stream(device):
        return Mock(device=device, cuda_stream=8 + device.index, sycl_queue=9)

    asked = Mock(side_effect=stream)
    monkeypatch.setattr(getattr(torch, kind), "current_stream", asked)
    place = type(place_for([torch.ones(1)], None, None))
    assert place(Mock(device=torch.device(kind, 1)), kind, None).queue[1] == 9
    asked.assert_called_once_with(torch.device(kind, 1))


@pytest.mark.parametrize("handle", [0, 64])
def test_pytorchs_allocator_is_told_of_a_stream_given_by_handle(handle, monkeypatch):
    current, other, tensor = Mock(cuda_stream=8), Mock(), Mock()
    monkeypatch.setattr(torch.cuda, "current_stream", lambda device: current)
    maker = "ExternalStream" if handle else "default_stream"
    monkeypatch.setattr(torch.cuda, maker, lambda *arguments: other)
    place = place_for([], torch.device("cuda:0"), handle)
    place.view(torch.ones(1))
    other.wait_stream.assert_called_once_with(current)
    place.launched([tensor])
    tensor.record_stream.assert_called_once_with(other)


def test_the_check_for_a_real_gpu_passes_on_the_cpu():
    script = ROOT / "tests/gpu/check_torch.py"
    assert b"passed" in subprocess.check_output([sys.executable, script, "cpu"])


@pytest.mark.parametrize("kind", ["cuda", "xpu"])
def test_a_generator_with_no_index_seeds_on_the_tensors_device(kind, monkeypatch):
    monkeypatch.setattr(torch, "randint", lambda *_, generator, device: device)
    device, generator = torch.device(kind, 1), Mock(device=torch.device(kind))
    assert _seeds.seed_from(device, generator) == device
    assert _seeds.seed_from(torch.device("cpu"), generator) == generator.device


class Crossings(TorchDispatchMode):
    """Notes each operator that gets a CPU's array, or copies a CPU's number."""

    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        result = operator(*arguments, **(keywords or {}))
        name = operator.name()
        for value in arguments if getattr(result, "is_meta", False) else ():
            if getattr(value, "is_cpu", False) and (value.dim() or "mul" not in name):
                self.names.append(name)
        return result


@pytest.mark.parametrize("installed", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_a_cpu_scalar_beside_a_devices_tensor_is_not_copied(installed, order, request):
    there = torch.ones(3, device="meta", requires_grad=True)
    if installed:
        gammad.torch.install()
        request.addfinalizer(gammad.torch.uninstall)
    make = torch.distributions.Gamma if installed else Gamma
    gamma = make(*(there, torch.tensor(2.0))[::order], validate_args=False)
    with Crossings() as crossings:
        results = [gamma.rsample([5])]
        if not installed:
            results += [gamma.cdf(torch.tensor(0.5)), gamma.icdf(0.5)]
        results += [torch.autograd.grad(x.sum(), there)[0] for x in results]
    assert all(x.is_meta for x in results) and crossings.names == []
    assert torch.compile(
        lambda: gamma.rsample(), fullgraph=True, backend="eager"
    )().is_meta


@pytest.mark.parametrize("kind", ["cuda", "xpu"])
def test_a_generic_stream_is_taken_as_its_vendors(kind, monkeypatch):
    device = torch.device(kind, 1)
    code = int(getattr(torch._C._autograd.DeviceType, kind.upper()))
    identity = {"stream_id": 3, "device_index": 1, "device_type": code}
    generic, own = torch.Stream(**identity), Mock(cuda_stream=64, sycl_queue=64)
    module, make, tensor = getattr(torch, kind), Mock(return_value=own), Mock()
    monkeypatch.setattr(module, "Stream", make)
    monkeypatch.setattr(module, "current_stream", lambda device: Mock(device=device))
    monkeypatch.setattr(torch.cuda, "ExternalStream", lambda *arguments: own)
    place = place_for([], None, generic)
    make.assert_called_once_with(**identity)
    place.launched([tensor])
    tensor.record_stream.assert_called_once_with(own)
    assert place.queue[1] == queue_for(str(device), generic)[1] == 64


def test_cupys_managed_arrays_are_on_their_own_device(tmp_path):
    script = """
import pytest
a = np.array([0.5, 3])
with cupy.cuda.Device(1):
    managed, out = cupy.asarray(a), cupy.empty(2)
managed.managed = True
gammad.default_rng(1).gamma(managed, out=out)
expected = gammad.default_rng(1).gamma(a)
assert np.array_equal(out.get(), expected)
made = gammad.default_rng(1).gamma(managed, device="cuda:1")
assert made.device.id == 1 and np.array_equal(made.get(), expected)
with pytest.raises(ValueError, match="different devices"):
    gammad.default_rng(1).gamma(managed, out=cupy.empty(2))
"""
    on_the_cuda_driver(script, tmp_path)

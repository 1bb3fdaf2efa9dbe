"""gammad.torch on real CUDA tensors. test_torch_on_cuda.py runs this.

PyTorch's own kernels are imitated. The driver runs nothing until the host waits, and
keeps order only within a stream, so a draw on the wrong one gives the wrong bits.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gammad.torch
import pytest
import torch
import torch_kernels  # noqa: F401
from gammad.torch import Dirichlet, Gamma

pytestmark = pytest.mark.filterwarnings("error:.*through the host")
COUNTERS = Path(os.environ["GAMMAD_TEST_COUNTERS"])
SHAPES = torch.logspace(-2, 2, 300, dtype=torch.float64).view(-1, 3)


def gamma(a: Any, **options: Any) -> Any:
    return Gamma(a, a, validate_args=False).rsample([5], **options)


def dirichlet(a: Any, **options: Any) -> Any:
    return Dirichlet(a, validate_args=False).rsample([5], **options)


def seeded(function: Any, *arguments: Any) -> Any:
    torch.manual_seed(1)
    return function(*arguments)


def own_generator(device: Any) -> Any:
    return torch.Generator(device).manual_seed(1)


@contextlib.contextmanager
def only_launches_on(device: Any) -> Iterator[None]:
    """Fails unless gammad launches there, with no wait for the caller's work.

    Each of PyTorch's copies to or from the host waits. The engine's spot checks, which
    may come at any time, use streams of their own.
    """
    callers = {"0", str(torch.cuda.current_stream(device).cuda_stream)}
    start = COUNTERS.stat().st_size
    yield
    events = [line.split() for line in COUNTERS.read_text()[start:].splitlines()]
    assert [str(device), "launch"] in [event[:2] for event in events]
    assert not callers & {event[2] for event in events if event[1] == "wait"}, "a wait"


@pytest.fixture(params=["cuda:0", "cuda:1"])
def device(request: Any) -> Any:
    """A GPU whose kernels have had their first use. cuda:0 stays the current one."""
    device = torch.device(request.param)
    for draw in gamma, dirichlet:
        draw(SHAPES.to(device)).cpu()
    return device


@pytest.mark.parametrize("mistake", [lambda x: x.cpu(), lambda x: x[0, 0, 0].item()])
def test_a_copy_or_a_wait_would_be_seen(mistake: Any, device: Any) -> None:
    a = SHAPES.to(device)
    with pytest.raises(AssertionError, match="a wait"), only_launches_on(device):
        mistake(gamma(a))


@pytest.mark.parametrize("draw", [gamma, dirichlet])
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_a_draw_has_the_cpus_bits_with_no_copy_or_wait(
    draw: Any, dtype: Any, device: Any
) -> None:
    a = SHAPES.to(dtype).to(device)
    with only_launches_on(device):
        x = seeded(draw, a)
    assert x.device == device and torch.cuda.current_device() == 0
    assert torch.equal(x.cpu(), seeded(draw, SHAPES.to(dtype)))


def test_a_gradient_is_the_cpus_with_no_copy_or_wait(device: Any) -> None:
    def gradient(a: Any) -> Any:
        return torch.autograd.grad(gamma(a).sum(), a)[0]

    a = SHAPES.to(device).requires_grad_()
    gradient(a).cpu()
    with only_launches_on(device):
        slopes = seeded(gradient, a)
    assert torch.allclose(
        slopes.cpu(), seeded(gradient, SHAPES.clone().requires_grad_())
    )


def test_draws_keep_their_order_on_a_side_stream(device: Any) -> None:
    def chain(a: Any) -> Any:
        return dirichlet(gamma(gamma(a)))

    a, side = SHAPES.to(device), torch.cuda.Stream(device)
    with torch.cuda.stream(side), only_launches_on(device):
        x = seeded(chain, a)
    with torch.cuda.stream(side):
        assert torch.equal(x.cpu(), seeded(chain, SHAPES))


def test_each_replay_of_a_graph_is_fresh_and_follows_the_devices_seed(
    device: Any,
) -> None:
    a, graph = SHAPES.to(device), torch.cuda.CUDAGraph()
    side = torch.cuda.Stream(device)
    capture = torch.cuda.graph(graph, stream=side)
    with torch.cuda.device(device), capture, only_launches_on(device):
        x = gamma(a)
    torch.manual_seed(1)
    generator, replays = own_generator(device), []
    for _ in range(2):
        graph.replay()
        replays.append(x.cpu())
        assert torch.equal(replays[-1], gamma(a, generator=generator).cpu())
    assert not torch.equal(*replays)


@pytest.fixture
def installed() -> Iterator[None]:
    gammad.torch.install()
    yield
    gammad.torch.uninstall()


def test_install_reroutes_pytorchs_samplers(device: Any, installed: Any) -> None:
    a, one = SHAPES.to(device), torch.ones_like(SHAPES).to(device)
    theirs = torch.distributions
    cases: dict[Any, list[Any]] = {
        Gamma(a, one, False): [
            theirs.Gamma(a, one, False).sample,
            lambda: torch._standard_gamma(a),
        ],
        Dirichlet(a, False): [
            theirs.Dirichlet(a, False).sample,
            lambda: torch._sample_dirichlet(a),
        ],
    }
    for ours, draws in cases.items():
        expected = ours.sample(generator=own_generator(device)).cpu()
        for draw in draws:
            with only_launches_on(device):
                x = seeded(draw)
            assert torch.equal(x.cpu(), expected)

"""check_torch.py DEVICE

Checks gammad.torch on a device against the CPU: its bits, streams, seeds and graphs.
"""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import gammad.torch
import torch
from check_arrays import expect
from gammad.torch import Beta, Dirichlet, Gamma, _routes


def shapes(device: Any, dtype: Any = torch.float32) -> Any:
    return torch.logspace(-2, 2, 3000).view(-1, 3).to(device, dtype).requires_grad_()


def seeded(function: Callable[..., Any], *arguments: Any) -> Any:
    torch.manual_seed(1)
    return function(*arguments)


def draw(a: Any) -> Any:
    return Gamma(a, a, validate_args=False).rsample([40])


def check_bits(device: Any) -> None:
    functions: dict[str, Callable[[Any], Any]] = {
        "Gamma": draw,
        "Gamma's logs": lambda a: Gamma(a, 3.0).rsample([40], log=True),
        "Beta": lambda a: Beta(a, 3.0).rsample([40]),
        "Dirichlet": lambda a: Dirichlet(a).rsample([40])[..., 0],
        "cdf": lambda a: Gamma(a, 1.0).cdf(a.detach()),
        "icdf": lambda a: Gamma(a, 1.0).icdf(0.9),
    }
    for name, function in functions.items():
        for dtype in torch.float64, torch.float32, torch.bfloat16:
            there, here = shapes(device, dtype), shapes("cpu", dtype)
            x, own = seeded(function, there), seeded(function, here)
            expect(torch.equal(x.cpu(), own), f"{name} in {dtype} has the CPU's bits")
            if dtype == torch.float64:
                x.sum().backward()
                own.sum().backward()
                expect(torch.allclose(there.grad.cpu(), here.grad), "and its gradient")


def check_limits(device: Any) -> None:
    def outcome(device: Any) -> Any:
        a = torch.tensor([[0], [0.5], [torch.inf]], device=device)
        rate = torch.tensor([0, 2, torch.inf], device=device)
        drawn = Gamma(a, rate, False).sample(), Beta(a, rate, False).sample()
        return torch.stack(drawn).nan_to_num(-1).cpu()

    same = torch.equal(seeded(outcome, device), seeded(outcome, "cpu"))
    expect(same, "parameters of 0 and infinity have the CPU's limits")


def check_ranks(device: Any, module: Any) -> None:
    def of_rank(rank: int) -> Any:
        module.manual_seed_all(rank)
        return draw(shapes(device))

    same = torch.equal(seeded(of_rank, 0), seeded(of_rank, 2))
    expect(not same, "ranks that seed only their GPUs apart differ")


def check_streams(device: Any, module: Any) -> None:
    def chain(a: Any) -> Any:
        for _ in range(20):
            a = Gamma(a + 1, 2.0, validate_args=False).sample()
        return a

    with module.stream(module.Stream(device)):
        x = seeded(chain, torch.ones(10**6, device=device)).cpu()
    expect(torch.equal(x, seeded(chain, torch.ones(10**6))), "a stream keeps its order")


def check_install(device: Any, module: Any) -> None:
    a = shapes(device).detach()
    theirs = torch.distributions.Gamma(a, 1.0)
    before = seeded(theirs.sample)
    gammad.torch.install()
    x, state = seeded(theirs.sample), torch.get_rng_state()
    own = torch.Generator(device).manual_seed(1)
    expect(
        torch.equal(x, Gamma(a, 1.0).sample(generator=own)), "install reroutes Gamma"
    )
    expect(torch.equal(x, seeded(torch._standard_gamma, a)), "and its operator")
    if device.type != "cpu":
        module.manual_seed(2)
        expect(not torch.equal(x, theirs.sample()), "the device's seed governs it")
        expect(torch.equal(state, torch.get_rng_state()), "and not the CPU's")
    gammad.torch.uninstall()
    expect(torch.equal(seeded(theirs.sample), before), "uninstall restores it")


def check_replacements(device: Any) -> None:
    rates = shapes(device).detach() ** 4
    draws: dict[str, Callable[[], Any]] = {"poisson": lambda: torch.poisson(rates)}
    if device.type == "xpu":
        draws["bernoulli"] = lambda: torch.bernoulli(rates / (1 + rates))
    if device.type == "xpu" and torch.__version__ < "2.14":
        draws["normal"] = lambda: rates.double().normal_()
        draws["uniform"] = lambda: rates.double().uniform_()
        draws["exponential"] = lambda: rates.double().exponential_()
    for name, function in draws.items():
        before = seeded(function)
        gammad.torch.install()
        with _routes.watch() as routes:
            x, following = seeded(function), function()
        expect(routes.devices == {rates.device}, f"install makes {name} on the device")
        fresh = not torch.equal(x, following)
        expect(fresh and torch.equal(x, seeded(function)), "and the seed governs it")
        gammad.torch.uninstall()
        expect(torch.equal(seeded(function), before), "and uninstall restores it")

    gammad.torch.install()
    there, here = (
        torch.poisson(tensor, torch.Generator().manual_seed(1)).cpu()
        for tensor in (rates, rates.cpu())
    )
    gammad.torch.uninstall()
    expect(torch.equal(there, here), "poisson has the CPU's bits")


def check_scalars(device: Any) -> None:
    for order in 1, -1:
        x, own = (
            seeded(Gamma(*(shapes(where), torch.tensor(2.5))[::order]).sample)
            for where in (device, "cpu")
        )
        same = x.device.type == device.type and torch.equal(x.cpu(), own)
        expect(same, "a CPU scalar serves beside the device's tensor")


def check_cuda(device: Any) -> None:
    a = shapes(device)
    torch.cuda.set_sync_debug_mode("error")
    draw(a).sum().backward()
    Dirichlet(a, validate_args=False).rsample()[:, 0].sum().backward()
    Gamma(a, torch.tensor(2.0), False).sample(generator=torch.Generator("cuda"))
    gammad.torch.install()
    torch.poisson(a)
    torch.cuda.set_sync_debug_mode("default")
    expect(a.grad.isfinite().all(), "a draw and its gradient never wait")

    graph, a = torch.cuda.CUDAGraph(), a.detach()
    with torch.cuda.graph(graph):
        x = torch.stack([draw(a)[0], torch.poisson(a)])
    gammad.torch.uninstall()

    def replay() -> Any:
        graph.replay()
        return x.clone()

    first, second = seeded(replay), replay()
    expect(not any(map(torch.equal, first, second)), "each replay of a graph is fresh")
    expect(torch.equal(first, seeded(replay)), "and follows the seed")


def main() -> None:
    warnings.filterwarnings("error", ".*through the host")
    device = torch.device(sys.argv[1])
    module = getattr(torch, device.type)
    check_bits(device)
    check_limits(device)
    check_install(device, module)
    check_replacements(device)
    check_scalars(device)
    if device.type != "cpu":
        check_ranks(device, module)
        check_streams(device, module)
    if device.type == "cuda":
        check_cuda(device)
    compiled, a = (
        torch.compile(draw, fullgraph=True, backend="aot_eager"),
        shapes(device),
    )
    expect(not torch.equal(compiled(a), compiled(a)), "each compiled call is fresh")


if __name__ == "__main__":
    main()

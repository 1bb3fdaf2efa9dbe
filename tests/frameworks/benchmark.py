"""benchmark.py torch|jax [DEVICE]

Times whole calls of the framework's own sampler and of gammad's, in turn. Each figure
is the best of 15 rounds. OMP_NUM_THREADS limits the threads of gammad and PyTorch.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

Call = Callable[[], object]


def seconds(call: Call, repeats: int, wait: Call) -> float:
    call()
    wait()
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    wait()
    return (time.perf_counter() - start) / repeats


def report(case: str, timers: dict[str, Callable[[], float]]) -> None:
    rounds = [[timer() for timer in timers.values()] for _ in range(15)]
    theirs, *ours = map(min, zip(*rounds, strict=True))
    ratios = zip(list(timers)[1:], ours, strict=True)
    print(
        f"{case:44} {theirs * 1e6:9.1f} us",
        *(f"{name} {theirs / own:5.2f} times" for name, own in ratios),
        sep=" | ",
        flush=True,
    )


def time_torch(device: str) -> None:
    import gammad.torch
    import torch

    def installed(timer: Callable[[], float]) -> float:
        gammad.torch.install()
        try:
            return timer()
        finally:
            gammad.torch.uninstall()

    def case(name: str, a: Any, size: list[int], backward: bool = False) -> None:
        def timer(classes: Any) -> Callable[[], float]:
            parameters = [a] if name.startswith("Dirichlet") else [a, 2.0]
            made = getattr(classes, name.split()[0])(*parameters)

            def call() -> object:
                if not backward:
                    return made.sample(size)
                return torch.autograd.grad(made.rsample(size).sum(), a)

            repeats = 300 if max([a.numel(), *size]) < 1000 else 1
            return partial(seconds, call, repeats, getattr(torch, device).synchronize)

        theirs = timer(torch.distributions)
        ours, rerouted = timer(gammad.torch), partial(installed, theirs)
        report(
            f"{name}, {str(a.dtype)[6:]}",
            {"theirs": theirs, "classes": ours, "install": rerouted},
        )

    print(
        f"PyTorch {torch.__version__} on {device}: its time, and gammad's speed over it"
    )
    torch.manual_seed(0)
    power = 6 if device == "cpu" else 8
    for dtype in torch.float32, torch.float64:
        one = torch.tensor(2.3335, dtype=dtype, device=device)
        each = 10 ** (2 * torch.rand(10**power, dtype=dtype, device=device) - 1)
        case(f"Gamma 1e{power}, one shape", one, [10**power])
        case(f"Gamma 1e{power}, a shape each", each, [])
        case("Gamma 100, one shape", one, [100])
        case("Gamma 100, a shape each", each[:100], [])
        each = each[: 10**6].requires_grad_()
        case("Gamma 1e6, with backward", each, [], backward=True)
        case("Beta 1e6", each, [])
        case("Dirichlet 1e5 by 10", each.view(-1, 10), [])
        case("Dirichlet 1e5 by 10, with backward", each.view(-1, 10), [], backward=True)


def time_jax(device: str) -> None:
    import gammad.jax
    import jax

    def case(name: str, make: Callable[[Any], Any], *arguments: Any) -> None:
        placed = jax.device_put(arguments, jax.devices(device)[0])

        def timer(module: Any) -> Callable[[], float]:
            compiled = jax.jit(make(module))
            return partial(
                seconds, lambda: compiled(*placed).block_until_ready(), 1, lambda: None
            )

        report(name, {"theirs": timer(jax.random), "gammad": timer(gammad.jax)})

    print(f"JAX {jax.__version__} on {device}: its time, and gammad's speed over it")
    key = jax.random.key(0)
    each = 10 ** jax.random.uniform(key, (10**6,), minval=-1, maxval=1)
    case(
        "gamma 1e6, one shape", lambda m: partial(m.gamma, shape=(10**6,)), key, 2.3335
    )
    case("gamma 1e6, a shape each", lambda m: m.gamma, key, each)
    keys = jax.random.split(key, 10**4)
    case("gamma under vmap, 1e4 keys", lambda m: jax.vmap(m.gamma), keys, each[: 10**4])


if __name__ == "__main__":
    {"torch": time_torch, "jax": time_jax}[sys.argv[1]]((sys.argv[2:] or ["cpu"])[0])

"""Times the GPU gamma samplers of PyTorch, CuPy and JAX, where they are installed.

The work is that of the benchmark's kernel cases: f64 at shape 2.3335, with the
results left on the device.
"""

import os
import statistics
import time
from collections.abc import Callable
from typing import Any

SHAPE = 2.3335
COUNT = 1 << 26

# A function that draws COUNT samples, and one that waits for its argument.
Peer = tuple[Callable[[], Any], Callable[[Any], object]]


def pytorch() -> Peer:
    import torch

    kind = "cuda" if torch.cuda.is_available() else "xpu"
    shapes = torch.full((COUNT,), SHAPE, dtype=torch.float64, device=kind)
    return (
        lambda: torch._standard_gamma(shapes),
        lambda _: getattr(torch, kind).synchronize(),
    )


def cupy() -> Peer:
    import cupy as cp

    generator = cp.random.Generator(cp.random.Philox4x3210(1))
    return (
        lambda: generator.standard_gamma(SHAPE, COUNT),
        lambda _: cp.cuda.Device().synchronize(),
    )


def jax() -> Peer:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax as jx

    jx.config.update("jax_enable_x64", True)
    key = jx.device_put(jx.random.key(1), jx.devices("gpu")[0])
    draw = jx.jit(lambda key: jx.random.gamma(key, SHAPE, (COUNT,), "float64"))
    return lambda: draw(key), jx.block_until_ready


def million_per_second(work: Callable[[], Any], wait: Callable[[Any], object]) -> float:
    seconds = []
    for _ in range(6):
        start = time.perf_counter()
        wait(work())
        seconds.append(time.perf_counter() - start)
    return COUNT / statistics.median(seconds[1:]) / 1e6


def report(name: str, draw: Callable[[], Any], wait: Callable[[Any], object]) -> None:
    def moments() -> tuple[Any, Any]:
        samples = draw()
        return samples.mean(), samples.var()

    for case, work in (("fill", draw), ("moments", moments)):
        print(f"{name}/{case}: {million_per_second(work, wait):.1f} M samples/s")


def main() -> None:
    for peer in (pytorch, cupy, jax):
        try:
            report(peer.__name__, *peer())
        # Each library has its own errors for a missing device.
        except Exception as error:  # noqa: BLE001
            print(f"{peer.__name__}: not measured: {error}")


if __name__ == "__main__":
    main()

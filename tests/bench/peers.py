"""peers.py NAME: one of the benchmark's peers, for python_peers.cc.

It reads a line with the shapes, and answers with its cases. For each further line, it
runs the case of that name and answers once the result is ready on its device.
"""

import functools
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

SHAPE = 2.3335
ON_CPU = 1 << 16
ON_GPU = 1 << 26
BINS = 1024
Work = Callable[[], Any]


@dataclass
class Peer:
    version: str
    count: int
    # Its fastest exact way, for a dtype's name and a shape.
    fill: Callable[[str, float], Work]
    # The same in f64, for host arrays of shapes and scales.
    each: Callable[[Any, Any], Work]
    # Even bins, which are easier than our bins of equal probability.
    histogram: Callable[[Any], Any]
    dtypes: tuple[str, ...] = ("float64", "float32")
    wait: Callable[[Any], object] = id
    # Stores a constant f64, which shows what the memory allows.
    write: Work | None = None


def like_numpy(xp: Any, generator: Any, version: str, count: int) -> Peer:
    @functools.cache
    def output(dtype: str) -> Any:
        return xp.empty(count, dtype)

    def fill(dtype: str, shape: Any) -> Work:
        out = output(dtype)

        def work() -> Any:
            generator.standard_gamma(shape, count, out.dtype.type, out)
            return out

        return work

    def each(shapes: Any, scales: Any) -> Work:
        draw, scales = fill("float64", xp.asarray(shapes)), xp.asarray(scales)
        return lambda: xp.multiply(draw(), scales, output("float64"))

    return Peer(version, count, fill, each, lambda x: xp.histogram(x, BINS, (0, 16)))


def numpy() -> Peer:
    generator = np.random.Generator(np.random.SFC64())
    return like_numpy(np, generator, f"{np.__version__} with SFC64", ON_CPU)


def cupy(engine: str) -> Peer:
    import cupy as cp

    generator = cp.random.Generator(getattr(cp.random, engine)(1))
    peer = like_numpy(cp, generator, f"{cp.__version__} with {engine}", ON_GPU)
    peer.wait = lambda _: cp.cuda.Device().synchronize()
    peer.write = lambda: cp.empty(ON_GPU).fill(1)
    return peer


def pytorch(gpu: bool) -> Peer:
    import torch

    torch.set_num_threads(1)
    kind = "cpu" if not gpu else "cuda" if torch.cuda.is_available() else "xpu"
    count = ON_GPU if gpu else ON_CPU
    torch.ones(1, device=kind)

    def fill(dtype: str, shape: float) -> Work:
        # Its CPU sampler has no 16-bit types.
        drawn = dtype if gpu or dtype == "float64" else "float32"
        shapes = torch.tensor(shape, dtype=getattr(torch, drawn), device=kind)
        shapes, wanted = shapes.expand(count), getattr(torch, dtype)
        return lambda: torch._standard_gamma(shapes).to(wanted)

    def each(*arrays: Any) -> Work:
        shapes, scales = (
            torch.frombuffer(a, dtype=torch.float64).to(kind) for a in arrays
        )
        return lambda: torch._standard_gamma(shapes).mul_(scales)

    peer = Peer(torch.__version__, count, fill, each, lambda x: x.histc(BINS, 0, 16))
    peer.dtypes += ("float16", "bfloat16")
    if gpu:
        peer.wait = lambda _: getattr(torch, kind).synchronize()
        peer.write = lambda: torch.ones(count, dtype=torch.float64, device=kind)
    return peer


def jax() -> Peer:
    # It shares the GPU with the daemon and the other peers.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax as jx

    jx.config.update("jax_enable_x64", True)
    key = jx.device_put(jx.random.key(1), jx.devices("gpu")[0])

    @functools.partial(jx.jit, static_argnums=2)
    def draw(key: Any, shape: Any, dtype: str) -> Any:
        return jx.random.gamma(key, shape, (ON_GPU,), dtype)

    def each(*arrays: Any) -> Work:
        shapes, scales = map(jx.device_put, arrays)
        scaled = jx.jit(lambda key, a, b: draw(key, a, "float64") * b)
        return lambda: scaled(key, shapes, scales)

    return Peer(
        jx.__version__,
        ON_GPU,
        lambda dtype, shape: lambda: draw(key, shape, dtype),
        each,
        jx.jit(lambda x: jx.numpy.histogram(x, BINS, (0, 16))),
        wait=jx.block_until_ready,
    )


PEERS: dict[str, Callable[[], Peer]] = {
    "numpy": numpy,
    "pytorch": lambda: pytorch(gpu=False),
    "pytorch-gpu": lambda: pytorch(gpu=True),
    "cupy-philox": lambda: cupy("Philox4x3210"),
    "cupy-xorwow": lambda: cupy("XORWOW"),
    "jax": jax,
}


def cases_of(peer: Peer, shapes: list[float]) -> dict[str, Work]:
    cases = {
        f"fill/{dtype.replace('loat', '')}/{shape:g}": peer.fill(dtype, shape)
        for dtype in peer.dtypes
        for shape in ([SHAPE] if dtype.endswith("16") else shapes)
    }
    draw = cases[f"fill/f64/{SHAPE}"]

    def moments() -> Any:
        samples = draw()
        return samples.mean(), samples.var()

    mixed = 10 ** np.random.default_rng(1).uniform(-1, 2, (2, peer.count))
    cases["fill/f64/each"] = peer.each(*mixed)
    cases[f"moments/f64/{SHAPE}"] = moments
    cases[f"histogram/f64/{SHAPE}"] = lambda: peer.histogram(draw())
    if peer.write:
        cases["write/f64"] = peer.write
    return cases


def main() -> None:
    # Whatever a library prints must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    shapes = json.loads(input())
    try:
        peer = PEERS[sys.argv[1]]()
        cases = cases_of(peer, shapes)
    # Each library has its own errors for a missing device.
    except Exception as error:  # noqa: BLE001
        print(json.dumps({"error": repr(error)}), file=answers)
        return
    offer = {"version": peer.version, "count": peer.count, "cases": list(cases)}
    print(json.dumps(offer), file=answers)
    for line in sys.stdin:
        peer.wait(cases[line.strip()]())
        print(file=answers)


if __name__ == "__main__":
    main()

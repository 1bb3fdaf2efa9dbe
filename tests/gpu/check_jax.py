"""check_jax.py PLATFORM

Checks gammad.jax on a platform's first device against the CPU.
"""

import sys
from typing import Any

import gammad.jax
import jax
import numpy as np
from check_arrays import expect


def outcome(name: str, platform: str) -> Any:
    def draw(key: Any, a: Any) -> Any:
        others = [3.0] if name in ("beta", "f") else []
        return getattr(gammad.jax, name)(key, a, *others)

    def both(key: Any, a: Any) -> Any:
        return draw(key, a), jax.grad(lambda a: draw(key, a)[:, 0].sum())(a)

    keys = jax.random.split(jax.random.key(1), 3)
    a = np.geomspace(0.01, 100, 30_000).reshape(-1, 3)
    arguments = jax.device_put((keys, a), jax.devices(platform)[0])
    return jax.device_get(jax.jit(jax.vmap(both, (0, None)))(*arguments))


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    for name in "gamma", "loggamma", "beta", "dirichlet", "chisquare", "f":
        there, here = outcome(name, sys.argv[1]), outcome(name, "cpu")
        expect(np.array_equal(there[0], here[0]), f"{name} has the CPU's bits")
        expect(np.allclose(there[1], here[1]), "and its gradient")


if __name__ == "__main__":
    main()

"""gammad's speed over that of NumPy, Dask, JAX and NumPyro, each within one run.

Usage: analysis.py numpy | dask | jax
"""

import functools
import sys
import timeit
from collections.abc import Callable
from typing import Any

import gammad
import numpy as np

Call = Callable[[], object]


def compare(name: str, ours: Call, theirs: Call, calls: int = 1) -> None:
    """The best of some alternating rounds."""
    rounds = [
        [timeit.timeit(f, number=calls) for f in (ours, theirs)] for _ in range(7)
    ]
    own, other = np.min(rounds, 0) / calls
    print(f"{name:44}{other / own:8.2f} times   {own:.3g} s against {other:.3g} s")


def of_numpy() -> None:
    both = gammad.default_rng(1).numpy(), np.random.default_rng(1)
    for name, arguments, calls in [
        ("gamma", (2.5, 2.0, 10**6), 1),
        ("gamma", (2.5, 2.0), 10**4),
        ("normal", (0.0, 1.0, 10**6), 1),
        ("random", (10**6,), 1),
        ("random", (), 10**4),
        ("integers", (0, 1000, 10**6), 1),
        ("integers", (0, 2**60, 10**6), 1),
        ("permutation", (10**6,), 1),
        ("weibull", (2.0, 10**6), 1),
    ]:
        ours, theirs = (functools.partial(getattr(g, name), *arguments) for g in both)
        compare(f"{name}{arguments}", ours, theirs, calls)


def of_dask() -> None:
    import dask.array as da
    import gammad.dask

    def total(generator: Any, size: Any, chunks: Any) -> Any:
        x = generator.gamma(2.5, size=size, chunks=chunks)
        return x.sum().compute(scheduler="synchronous")

    both = gammad.dask.default_rng(1), da.random.default_rng(1)
    for size, chunks in [
        (16 * 10**6, 2 * 10**6),
        ((4000, 4000), 2000),
        ((250, 250, 250), 125),
        ((10**5, 10), (-1, 1)),
    ]:
        ours, theirs = (functools.partial(total, g, size, chunks) for g in both)
        compare(f"gamma {size} in {chunks}", ours, theirs)


def of_jax() -> None:
    import gammad.jax
    import jax
    import numpyro
    import numpyro.distributions as dist
    from numpyro.infer import SVI, Trace_ELBO

    def both(name: str, function: Any, *arguments: Any) -> None:
        def compiled() -> Call:
            program = jax.jit(lambda *a: function(*a)).lower(*arguments).compile()
            return lambda: jax.block_until_ready(program(*arguments))

        with gammad.jax.install():
            ours = compiled()
        compare(name, ours, compiled())

    key, size = jax.random.key(0), (10**5,)
    both("t", lambda key: jax.random.t(key, 5.0, size), key)
    both("chisquare", lambda key: jax.random.chisquare(key, 5.0, size), key)
    both("f", lambda key: jax.random.f(key, 5.0, 7.0, size), key)
    both("poisson", lambda key: jax.random.poisson(key, 30.0, size), key)

    counts = gammad.default_rng(1).poisson(5, 10**4)

    def model() -> None:
        with numpyro.plate("groups", len(counts)):
            rate = numpyro.sample("rate", dist.Gamma(2.0, 0.5))
            numpyro.sample("counts", dist.Poisson(rate), obs=counts)

    def guide() -> None:
        logs = numpyro.param("logs", np.ones((2, len(counts)), np.float32))
        with numpyro.plate("groups", len(counts)):
            numpyro.sample("rate", dist.Gamma(*jax.numpy.exp(logs)))

    svi = SVI(model, guide, numpyro.optim.Adam(0.01), Trace_ELBO())
    both("an SVI step with 10,000 gamma rates", svi.update, svi.init(key))

    def with_gradient(cdf: Any) -> Call:
        run = jax.jit(jax.value_and_grad(lambda a: cdf(x, a).sum()))
        return lambda: jax.block_until_ready(run(x + 1))

    x = gammad.jax.gamma(key, 2.5, size)
    compare(
        "a log tail, with its gradient by the shape",
        with_gradient(lambda x, a: gammad.jax.gamma_cdf(x, a, upper=True, log=True)),
        with_gradient(jax.scipy.stats.gamma.logsf),
    )


if __name__ == "__main__":
    gammad.set_num_threads(1)
    {"numpy": of_numpy, "dask": of_dask, "jax": of_jax}[sys.argv[1]]()

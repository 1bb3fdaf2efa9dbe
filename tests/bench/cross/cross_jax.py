"""gammad.jax beside jax.random, under jit."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import gammad.jax
import jax
from cross_case import Case, Timer, statement

# Each takes a module, a key, a parameter and a shape.
DRAWS: dict[str, Callable[..., Any]] = {
    "gamma": lambda m, key, a, shape=None: m.gamma(key, a, shape),
    "loggamma": lambda m, key, a, shape=None: m.loggamma(key, a, shape),
    "beta": lambda m, key, a, shape=None: m.beta(key, a, 2.0, shape),
    "dirichlet": lambda m, key, a, shape=None: m.dirichlet(
        key, a[..., None] * jax.numpy.arange(1, 5), shape
    )[..., 0],
}
FORMS: dict[str, Callable[..., Any]] = {
    "one parameter": lambda draw, key, keys, a: draw(key, a[0], a.shape),
    "a parameter each": lambda draw, key, keys, a: draw(key, a),
    "vmap over keys": lambda draw, key, keys, a: jax.vmap(draw)(keys, a),
    "grad": lambda draw, key, keys, a: jax.grad(lambda a: draw(key, a).sum())(a),
}
# JAX's own take minutes beyond this.
MOST = 10**5


def timers(function: str, form: str, size: int) -> tuple[Timer, Timer]:
    key = jax.random.key(0)
    a = 10 ** jax.random.uniform(key, (size,), minval=-1, maxval=1)

    def timer(module: Any) -> Timer:
        draw = functools.partial(DRAWS[function], module)
        return statement(
            "call(*arguments).block_until_ready()",
            call=jax.jit(functools.partial(FORMS[form], draw)),
            arguments=(key, jax.random.split(key, size), a),
        )

    return timer(gammad.jax), timer(jax.random)


def cases(sizes: list[int]) -> Iterator[Case]:
    for size in sorted({min(size, MOST) for size in sizes}):
        for function in DRAWS:
            for form in FORMS:
                make = functools.partial(timers, function, form, size)
                yield Case("JAX", function, form, size, "its own", make)

"""gammad.special and truncated gamma, beside SciPy."""

import functools
from collections.abc import Iterator
from typing import Any

import gammad
import numpy as np
import scipy.special
from cross_case import Case, Timer, statement
from cross_numpy import ARRAYS, NUMBERS, around

# Each has the shape a, and a point x or z, or a probability p.
CALLS = {
    "gamma_cdf": ("s.gamma_cdf(x, a)", "s.gammainc(a, x)"),
    "its upper tail": ("s.gamma_cdf(x, a, upper=True)", "s.gammaincc(a, x)"),
    "gamma_quantile": ("s.gamma_quantile(p, a)", "s.gammaincinv(a, p)"),
    "normal_cdf": ("s.normal_cdf(z)", "s.ndtr(z)"),
    "normal_quantile": ("s.normal_quantile(p)", "s.ndtri(p)"),
    "truncated_gamma": (
        "r.truncated_gamma(a, low=1.0, size=n)",
        "s.gammainccinv(a, r.random(n) * s.gammaincc(a, 1.0))",
    ),
}


def timers(function: str, form: str, size: int) -> tuple[Timer, Timer]:
    rng = np.random.default_rng(1)
    n = None if size == 1 and form in NUMBERS else size
    a: Any = NUMBERS[form](3) if form in NUMBERS else ARRAYS[form](around(3, size))
    names = {"a": a, "x": rng.gamma(a, size=n), "p": rng.random(n), "n": n}
    names["z"] = rng.normal(size=n)
    ours, theirs = CALLS[function]
    return (
        statement(ours, s=gammad.special, r=gammad.default_rng(1), **names),
        statement(theirs, s=scipy.special, r=rng, **names),
    )


def forms_of(function: str, size: int) -> list[str]:
    """Those of the shape. A normal's tail has only its point."""
    if function.startswith("normal"):
        return ["float", "f64 array"][size > 1 :]
    return [*(NUMBERS if size <= 10 else ["float"]), *ARRAYS]


def cases(sizes: list[int]) -> Iterator[Case]:
    for size in sizes:
        for function in CALLS:
            for form in forms_of(function, size):
                make = functools.partial(timers, function, form, size)
                yield Case("Python", function, form, size, "SciPy", make)

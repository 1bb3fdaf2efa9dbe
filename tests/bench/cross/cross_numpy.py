"""The draws of Python's generators, beside those of NumPy's with SFC64."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import gammad
import numpy as np
from cross_case import Case, Timer, statement

# A call on r with the first parameter a, and that parameter's usual value. `{}` is
# where more arguments go. Last comes NumPy's way, where it has no such method.
CALLS = [
    ("r.gamma(a{})", 3, None),
    ("r.gamma(0.5, scale=a{})", 3, None),
    ("r.standard_gamma(a{})", 3, None),
    ("r.exponential(scale=a{})", 3, None),
    ("r.chisquare(a{})", 5, None),
    ("r.beta(a, 2.0{})", 3, None),
    ("r.standard_t(a{})", 5, None),
    ("r.f(a, 9.0{})", 5, None),
    ("r.noncentral_chisquare(5.0, a{})", 40, None),
    ("r.normal(a{})", 3, None),
    ("r.uniform(0.0, a{})", 3, None),
    ("r.poisson(a{})", 3, None),
    ("r.poisson(a{})", 30, None),
    ("r.negative_binomial(a, 0.4{})", 20, None),
    ("r.binomial(100, a{})", 0.09, None),
    ("r.inverse_gamma(a{})", 3, "1 / r.gamma(a{})"),
    ("r.compound_poisson_gamma(a, 1.2{})", 3, "r.gamma(1.2 * r.poisson(a{}))"),
]
# NumPy's take `dtype` and `out` only in these.
STANDARD = (
    "standard_gamma(2.5, ",
    "standard_normal(",
    "standard_exponential(",
    "random(",
)

NUMBERS: dict[str, Callable[[float], Any]] = {
    "float": float,
    "int": int,
    "np.int64": np.int64,
    "np.float32": np.float32,
    "0-d array": lambda value: np.array(float(value)),
}
ARRAYS: dict[str, Callable[[Any], Any]] = {
    "f64 array": lambda values: values,
    "f32 array": lambda values: values.astype("f4"),
    "int array": lambda values: np.ceil(values).astype(int),
    "strided array": lambda values: np.repeat(values, 2)[::2],
    "list": lambda values: values.tolist(),
}


def around(value: float, size: int) -> Any:
    return value * 10 ** np.random.default_rng(1).uniform(-1, 1, size)


@functools.cache
def a_clients_generator() -> gammad.Generator:
    return gammad.local("cpu", threads=1).generator(1)


def case(
    function: str,
    form: str,
    size: int,
    text: str,
    make: Callable[[], Any],
    theirs: str | None = None,
    ours: Callable[[], Any] = lambda: gammad.default_rng(1),
) -> Case:
    def timers() -> tuple[Timer, Timer]:
        a, peer = make(), np.random.Generator(np.random.SFC64(1))
        return (
            statement(text, r=ours(), a=a, np=np),
            statement(theirs or text, r=peer, a=a, np=np),
        )

    return Case("Python", function, form, size, "NumPy", timers)


def of_a_call(text: str, value: float, other: str | None, size: int) -> Iterator[Case]:
    function = f"{text[2:].format('')} at {value}"
    more = f", size={size}" if size > 1 else ""
    ours, theirs = text.format(more), other and other.format(more)
    # The kind of a number matters only to a short call.
    for form in list(NUMBERS) if size <= 10 else ["float"]:
        make = functools.partial(NUMBERS[form], value)
        yield case(function, form, size, ours, make, theirs)
    make = functools.partial(float, value)
    yield case(function, "a client's", size, ours, make, theirs, a_clients_generator)
    for form, convert in ARRAYS.items():

        def array(convert: Any = convert) -> Any:
            return convert(around(value, size))

        yield case(
            function, form, size, text.format(""), array, other and other.format("")
        )


def of_a_standard(call: str, size: int) -> Iterator[Case]:
    function, sized = call.partition("(")[0], f"r.{call}{size if size > 1 else None}"
    yield case(function, "plain", size, f"{sized})", float)
    yield case(function, "f32", size, f"{sized}, np.float32)", float)
    yield case(function, "out", size, f"r.{call}out=a)", lambda: np.empty(size))


def of_dirichlet(size: int) -> Iterator[Case]:
    rows = max(size // 5, 1)
    text = f"r.dirichlet(a, {rows if rows > 1 else None})"
    for form, convert in ARRAYS.items():
        yield case("dirichlet", form, size, text, lambda c=convert: c(around(1, 5)))  # type: ignore[misc]
    each = "g = r.standard_gamma(a); g / g.sum(-1, keepdims=True)"

    def table() -> Any:
        return around(1, 5 * rows).reshape(rows, 5)

    yield case("dirichlet", "a row each", size, "r.dirichlet(a)", table, each)


def of_multinomial(size: int) -> Iterator[Case]:
    for width in sorted({5, max(size, 5)}):
        rows = size // width
        text = f"r.multinomial(50, a, {rows if rows > 1 else None})"
        chances = functools.partial(np.full, width, 1 / width)
        yield case("multinomial", f"rows of {width}", size, text, chances)


def cases(sizes: list[int]) -> Iterator[Case]:
    for size in sizes:
        for call in CALLS:
            yield from of_a_call(*call, size)
        for standard in STANDARD:
            yield from of_a_standard(standard, size)
        yield from of_dirichlet(size)
        yield from of_multinomial(size)
    sweep = "for n in a: r.dirichlet(0.5 + n), r.gamma(2 + n.sum(), scale=0.5)"
    counts = np.random.default_rng(1).poisson(3, (100, 5))
    yield case("a Gibbs sweep", "rows of counts", 500, sweep, lambda: counts)

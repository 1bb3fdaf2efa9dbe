"""Python itself runs a model's text, over the reference's numbers and samplers."""

import ast
import math
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from delivery import samples
from floats import LARGEST
from model_numbers import FUNCTIONS, Failure, Number
from philox import PhiloxWords

Test = Callable[[float], bool]
# A name, its default, and what it may be.
Parameter = tuple[str, float | None, Test]


def _above_zero(x: float) -> bool:
    return 0 < x <= LARGEST


def _from_zero(x: float) -> bool:
    return 0 <= x <= LARGEST


def _or_zero(x: float) -> bool:
    """The same, where a 0 gives the sample 0."""
    return _from_zero(x)


def _anything(x: float) -> bool:
    return True


def _positive(*names: str) -> list[Parameter]:
    return [(name, None, _above_zero) for name in names]


_SCALE: Parameter = ("scale", 1, _above_zero)
_LOC: Parameter = ("loc", 0, math.isfinite)
_UPPER: Parameter = ("upper", 0, lambda x: 0 <= x <= 1)
_OF_GAMMA: list[Parameter] = [("shape", None, _or_zero), ("scale", 1, _or_zero)]
_OF_TAILS: list[Parameter] = [
    ("shape", None, lambda x: x > 0),
    ("scale", 1, lambda x: x > 0),
    _UPPER,
]
DRAWS: dict[str, list[Parameter]] = {
    "gamma": _OF_GAMMA,
    "exponential": _OF_GAMMA[1:],
    "chisquare": _positive("df"),
    "inverse_gamma": [*_positive("shape"), _SCALE],
    "beta": _positive("a", "b"),
    "standard_t": _positive("df"),
    "f": _positive("dfnum", "dfden"),
    "normal": [_LOC, ("scale", 1, _from_zero)],
    "uniform": [("low", 0, math.isfinite), ("high", 1, math.isfinite)],
    "poisson": [("lam", None, _from_zero)],
    "negative_binomial": [*_positive("n"), ("p", None, lambda x: 0 < x <= 1)],
    "binomial": [
        ("n", None, lambda x: 0 <= x <= 2**62 and x == int(x)),
        ("p", None, lambda x: 0 <= x <= 1),
    ],
    "noncentral_chisquare": [*_positive("df"), ("nonc", None, _from_zero)],
    "compound_poisson_gamma": [("lam", None, _from_zero), *_OF_GAMMA],
    "truncated_gamma": [
        *_positive("shape"),
        ("low", 0, lambda x: x < math.inf),
        ("high", math.inf, lambda x: x > 0),
        _SCALE,
    ],
}
TAILS: dict[str, list[Parameter]] = {
    "gamma_cdf": [("x", None, _anything), *_OF_TAILS],
    "gamma_quantile": [("p", None, _anything), *_OF_TAILS],
    "normal_cdf": [("x", None, _anything), _LOC, _SCALE, _UPPER],
    "normal_quantile": [("p", None, _anything), _LOC, _SCALE, _UPPER],
}
ALIASES = {
    "standard_gamma": "gamma",
    "standard_exponential": "exponential",
    "standard_normal": "normal",
    "random": "uniform",
}


def _go_together(name: str, values: list[float], log: bool) -> bool:
    if name == "uniform":
        return values[0] <= values[1]
    if name == "truncated_gamma":
        return values[1] < values[2]
    if name == "gamma_cdf":
        return math.isfinite(values[0]) or math.isfinite(values[2])
    if name.endswith("_quantile"):
        return values[0] <= 0 if log else 0 <= values[0] <= 1
    return True


class Array:
    def __init__(self, values: Sequence[Any]) -> None:
        self.values = list(values)

    def _place(self, index: Number) -> int:
        if not 0 <= index.__index__() < len(self.values):
            raise Failure
        return index.__index__()

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple):
            return self[index[0]][index[1]]
        element = self.values[self._place(index)]
        return Array(element) if hasattr(element, "__len__") else Number(element)

    def __setitem__(self, index: Number, value: Number) -> None:
        self.values[self._place(index)] = value


class _Rewriter(ast.NodeTransformer):
    """Makes every value a Number, and tells each call its place and its loops."""

    def __init__(self, tree: ast.AST) -> None:
        calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
        draws = [c for c in calls if _name_of(c) in DRAWS or _name_of(c) in ALIASES]
        self.draws = sorted((call.lineno, call.col_offset) for call in draws)
        self.loops: list[ast.expr] = []

    def _number(self, node: ast.expr) -> ast.expr:
        self.generic_visit(node)
        return ast.Call(ast.Name("_Number", ast.Load()), [node], [])

    visit_Constant = visit_UnaryOp = _number

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            return node
        return ast.Call(ast.Name("_read", ast.Load()), [node], [])

    def visit_For(self, node: ast.For) -> ast.For:
        assert isinstance(node.target, ast.Name)
        node.iter = self.visit(node.iter)
        self.loops.append(ast.Name(node.target.id, ast.Load()))
        node.body = [self.visit(statement) for statement in node.body]
        self.loops.pop()
        return node

    def visit_Call(self, node: ast.Call) -> ast.Call:
        name, spot = _name_of(node), (node.lineno, node.col_offset)
        self.generic_visit(node)
        place = self.draws.index(spot) if spot in self.draws else -1
        path = ast.List([ast.Constant(place), *self.loops], ast.Load())
        node.func = ast.Name("_call", ast.Load())
        node.args[:0] = [ast.Constant(name), path]
        return node


def _name_of(call: ast.Call) -> str:
    assert isinstance(call.func, ast.Name)
    return call.func.id


def _read(value: Any) -> Any:
    return value if isinstance(value, Array) else Number(value)


class Model:
    """`scenario` gives the results as a list, or raises Failure."""

    def __init__(self, text: str, /, **data: Any) -> None:
        body = textwrap.indent(textwrap.dedent(text), " ")
        tree = ast.parse(f"def scenario({', '.join(data)}):\n{body}")
        tree = ast.fix_missing_locations(_Rewriter(tree).visit(tree))
        self._names: dict[str, Any] = {"_Number": Number, "_read": _read}
        self._names["_call"] = self._call
        exec(compile(tree, "<model>", "exec"), self._names)
        self._data = [Array(x) if hasattr(x, "__len__") else x for x in data.values()]

    def scenario(self, seed: int, stream: int, i: int) -> list[float]:
        self._words = PhiloxWords(seed, stream, i)
        self._lengths: list[int] = []
        results = self._names["scenario"](*self._data)
        return list(map(float, results if isinstance(results, tuple) else [results]))

    def _range(self, depth: int, *bounds: Number) -> Iterator[Number]:
        turns = range(*bounds)
        self._lengths[depth:] = [len(turns)]
        if math.prod(self._lengths) >= 10**9:
            raise Failure
        return map(Number, turns)

    def _call(self, name: str, path: list[Any], /, *given: Any, **named: Any) -> Any:
        if name == "range":
            return self._range(len(path) - 1, *given)
        if name in ("min", "max"):
            return (min if name == "min" else max)(given)
        if name == "len":
            return Number(len(given[0].values))
        if name == "zeros":
            return Array([0.0] * given[0].__index__())
        if name in FUNCTIONS:
            return Number(FUNCTIONS[name](float(given[0])))
        keywords = {key: float(value) for key, value in named.items()}
        return self._row(ALIASES.get(name, name), path, [*map(float, given)], keywords)

    def _row(
        self, name: str, path: list[Any], given: list[float], named: dict[str, float]
    ) -> Number:
        log = bool(named.pop("log", False))
        if "rate" in named:
            if not _above_zero(named["rate"]):
                raise Failure
            named["scale"] = 1 / named.pop("rate")
        values, zero = [], False
        for k, (key, default, allows) in enumerate((DRAWS | TAILS)[name]):
            x = given[k] if k < len(given) else named.pop(key, default)
            assert x is not None
            if not allows(x):
                raise Failure
            zero = zero or (allows is _or_zero and x == 0)
            values.append(float(x))
        if not _go_together(name, values, log):
            raise Failure
        if zero:
            return Number(-math.inf if log else 0)
        seed, stream, i = self._words
        for number in path:
            seed, stream = PhiloxWords(seed, stream, int(number) % 2**56).draw(253)
        return Number(samples(name, values, seed, stream, i, 1, log=log)[0])

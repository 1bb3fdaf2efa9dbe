"""The numbers of a model, and its functions of them."""

import math
import operator
from collections.abc import Callable

import scaling
from elementary import EXP, log, poly
from floats import fma
from scaling import parts, scaled
from wide import Wide, exp_of, join, minus, times, two_product, wide_exp, wide_log


class Failure(Exception):
    """A scenario has failed."""


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _product(a: Wide, b: Wide) -> Wide:
    high, low = two_product(a.high, b.high)
    return join(high, fma(a.high, b.low, fma(a.low, b.high, low)))


def _whole_power(x: float, n: int) -> float:
    fraction, e = parts(x)
    made, square = Wide(1.0), Wide(fraction)
    for bit in range(7):
        if abs(n) >> bit & 1:
            made = _product(made, square)
        square = _product(square, square)
    if n >= 0:
        return scaled(made.high, e * n)
    inverse = 1 / made.high
    error = fma(-inverse, made.low, fma(-inverse, made.high, 1))
    return scaled(fma(error, inverse, inverse), e * n)


def power(x: float, y: float) -> float:
    size, whole = abs(x), math.isinf(y) or y.is_integer()
    if -math.inf < x < 0 and not whole:
        return math.nan
    if y == 0 or size == 1:
        made = 1.0
    elif y in (2, 0.5):
        made = x * x if y == 2 else math.sqrt(size)
    elif size in (0, math.inf) or abs(y) >= 2**80:
        made = math.inf if (size > 1) == (y > 0) else 0.0
    elif whole and abs(y) <= 64:
        made = _whole_power(size, int(y))
    else:
        fraction, k = wide_exp(times(wide_log(*parts(size)), y))
        made = scaled(fraction.high, k)
    return math.copysign(made, x) if y % 2 == 1 else made


def _at_ends(x: float, inside: Callable[[], float]) -> float:
    if x <= 0:
        return math.nan if x else -math.inf
    return inside() if x < math.inf else x


def expm1(x: float) -> float:
    if abs(x) < 0.34375:
        return fma(x * x, poly(EXP, x), x) if x else x
    if x < 700:
        return minus(exp_of(Wide(x)), Wide(1.0)).high
    fraction, k = wide_exp(Wide(x))
    return scaled(fraction.high, k)


FUNCTIONS: dict[str, Callable[[float], float]] = {
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else math.nan,
    "exp": scaling.exp,
    "log": lambda x: _at_ends(x, lambda: log(*parts(x))),
    "log1p": lambda x: _at_ends(x + 1, lambda: scaling.log1p(x)) if x else x,
    "expm1": expm1,
    "abs": abs,
    "floor": lambda x: math.copysign(math.floor(x), x) if math.isfinite(x) else x,
}


class Number(float):
    """An f64 that is not NaN. Python's own float does all but /, ** and the errors."""

    def __new__(cls, x: float) -> "Number":
        if math.isnan(x):
            raise Failure
        return super().__new__(cls, x)

    def __index__(self) -> int:
        if not self.is_integer() or abs(self) >= 2**53:
            raise Failure
        return int(float(self))


def _define(name: str, function: Callable[[float, float], float]) -> None:
    setattr(Number, name, lambda a, b: Number(function(float(a), float(b))))


for _name in "add", "sub", "mul", "lt", "le", "gt", "ge", "eq", "ne":
    _define(f"__{_name}__", getattr(operator, _name))
_define("__truediv__", divide)
_define("__floordiv__", lambda a, b: a // b if b else divide(a, b))
_define("__mod__", lambda a, b: a % b if b else math.nan)
_define("__pow__", power)

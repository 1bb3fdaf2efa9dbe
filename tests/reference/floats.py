"""The IEEE 754 operations that Python lacks, in exact arithmetic."""

import math
import struct
import sys
from typing import NamedTuple

LARGEST = sys.float_info.max
SMALLEST = 5e-324


def to_bits(x: float) -> int:
    return int.from_bytes(struct.pack("<d", x), "little")


def from_bits(word: int) -> float:
    return float(struct.unpack("<d", word.to_bytes(8, "little"))[0])


def _rounded(numerator: int, denominator: int) -> float:
    # Python rounds a quotient of integers once, subnormals included.
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def fma(a: float, b: float, c: float) -> float:
    if a == 0 or b == 0 or not (math.isfinite(a) and math.isfinite(b)):
        # The product is exact, and integers would lose the sign of a zero.
        return float(a) * b + c
    if not math.isfinite(c):
        return c
    an, ad = a.as_integer_ratio()
    bn, bd = b.as_integer_ratio()
    cn, cd = c.as_integer_ratio()
    return _rounded(an * bn * cd + cn * ad * bd, ad * bd * cd)


def clamp(x: float, low: float, high: float) -> float:
    # No page says what min and max make of a NaN, so none may get here.
    assert not math.isnan(x)
    return min(max(x, low), high)


def times_power_of_two(x: float, k: int) -> float:
    """x 2^k for finite x, rounded once."""
    n, d = x.as_integer_ratio()
    result = _rounded(n << k, d) if k >= 0 else _rounded(n, d << -k)
    return math.copysign(result, x)


class Dtype(NamedTuple):
    name: str
    precision: int
    max_exponent: int

    @property
    def min_exponent(self) -> int:
        return 1 - self.max_exponent


F64 = Dtype("F64", 53, 1023)
F32 = Dtype("F32", 24, 127)
F16 = Dtype("F16", 11, 15)
BF16 = Dtype("Bf16", 8, 127)
DTYPES = (F64, F32, F16, BF16)
# For counts, which it holds as the same whole numbers.
I64 = Dtype("I64", 63, 62)


def spacing(x: float, dtype: Dtype) -> float:
    """The distance between the dtype's values around a finite x."""
    exponent = max(math.frexp(x)[1] - 1, dtype.min_exponent)
    return math.ldexp(1, exponent - dtype.precision + 1)


def floor_to(x: float, dtype: Dtype) -> float:
    """The dtype's largest finite value up to x, or minus infinity without one."""
    largest = math.ldexp(2 - 2.0 ** (1 - dtype.precision), dtype.max_exponent)
    x = min(x, largest)
    if x < -largest:
        return -math.inf
    step = spacing(x, dtype)
    return x // step * step


def round_to(x: float, dtype: Dtype) -> float:
    """One rounding to nearest even, for a dtype narrower than f64."""
    limit = math.ldexp(1, dtype.max_exponent + 1)
    if abs(x) >= limit:
        return math.copysign(math.inf, x)
    step = spacing(x, dtype)
    size = round(abs(x) / step) * step
    return math.copysign(size if size < limit else math.inf, x)


def deliver(x: float, dtype: Dtype) -> float:
    """The value that a client gets for the f64 sample x, widened back to f64."""
    if dtype == I64 and not abs(x) < 2**63:
        raise OverflowError(f"{x} is not a count that an int64 holds")
    return x if dtype in (F64, I64) else round_to(round_to(x, F32), dtype)


def encode(value: float, dtype: Dtype) -> bytes:
    """The bytes of a value that the dtype holds exactly."""
    if dtype == I64:
        assert value.is_integer()
        return struct.pack("<q", int(value))
    if dtype == BF16:
        return struct.pack("<f", value)[2:]
    return struct.pack({F64: "<d", F32: "<f", F16: "<e"}[dtype], value)

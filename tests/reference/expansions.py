"""The sums and the continued fraction behind gamma's tails."""

import math
from typing import NamedTuple

from elementary import EXP, poly
from floats import fma
from scaling import parts
from shape import Shape


class Ratio(NamedTuple):
    """A top and a bottom, and their derivatives by the shape."""

    t: float
    b: float
    dt: float
    db: float

    @property
    def value(self) -> float:
        return self.t / self.b

    @property
    def slope(self) -> float:
        return self.dt / self.t - self.db / self.b


def size(x: float, trace: set[str]) -> int:
    e = parts(x)[1]
    if e > 1020:
        trace.add("size limited")
    return min(e, 1020)


def temme(a: float, eta: float, c: list[float]) -> float:
    r = 1 / a
    b = [0.0] * 30
    total = 0.0
    for m in range(28, 0, -1):
        b[m - 1] = fma(r * (m + 1), b[m + 1], c[m])
        total = fma(total, eta, b[m - 1])
    return total


def small(shape: Shape, x: float, log_x: float) -> float:
    top, bottom = 0.0, 1.0
    for n in range(22, 0, -1):
        c = shape.a + n
        top = fma(x * -(1 / (n + 1)) * c, top, bottom)
        bottom *= c
    h = shape.a * log_x * 0.5
    g = fma(poly(EXP, h), h, 1)
    g *= fma(h * 0.5, g, 1)
    bracket = fma(shape.norm * x, top / bottom, -shape.excess)
    return fma(-log_x, g, fma(h * 2, g, 1) * bracket)


def series(a: float, x: float, trace: set[str]) -> Ratio:
    u = math.ldexp(1, -size(a + 16, trace))
    t = b = 1.0
    dt = db = 0.0
    for n in range(42, 0, -1):
        c = fma(u, n, a * u)
        db = fma(db, c, b * u)
        b *= c
        dt = fma(x * u, dt, db)
        t = fma(x * u, t, b)
    return Ratio(t, b, dt, db)


def fraction(a: float, x: float, e: int, trace: set[str]) -> Ratio:
    u = math.ldexp(1, -e)
    t = dt = db = 0.0
    b = 1.0
    depth = min(8 * math.ceil((100 / x + (min(a, 12) + 13)) / 8), 88)
    trace.add(f"depth {depth}")
    for n in range(depth, 0, -1):
        v = n * u
        p = fma(v, 2, -u) + (x - a) * u
        q = v * (a * u - v)
        slope = fma(p, db, fma(q, dt, u * fma(v, t, -b)))
        t, b, dt, db = b, fma(p, b, q * t), db, slope
    return Ratio(t, b, dt, db)

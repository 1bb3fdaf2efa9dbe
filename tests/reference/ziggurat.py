"""The normal source: its table and its two steps."""

import math

import mpmath
from elementary import below_exp, log
from floats import fma, from_bits, to_bits
from philox import Pair, bits, unit

LAYERS = 1024


def _pack(high: int, low: int) -> float:
    return from_bits(high * 2**32 + low)


def _hi(x: mpmath.mpf) -> int:
    nearest = float(x)
    return to_bits(nearest if nearest <= x else math.nextafter(nearest, 0)) >> 32


def _inverse(y: mpmath.mpf) -> mpmath.mpf:
    return mpmath.sqrt(-2 * mpmath.log(y)) if y < 1 else mpmath.mpf(0)


R = _pack(0x40102898, 0)


def _build() -> tuple[list[float], list[float], list[float]]:
    with mpmath.workprec(200):
        r = mpmath.mpf(R)
        width = [_pack(_hi(r + 1 / r) + 1, _hi(r))]
        core = [R]
        y = [mpmath.mpf(0), mpmath.exp(-r * r / 2)]
        area = width[0] * y[1]
        for i in range(1, LAYERS):
            high = _hi(_inverse(y[i])) + 1
            low = _hi(_inverse(y[i] + area / _pack(high, 0)))
            width.append(_pack(high, low))
            core.append(_pack(low, 0))
            y.append(y[i] + area / width[i])
        return width, core, [float(height) for height in y]


WIDTH, CORE, HEIGHT = _build()


def propose(w: int) -> tuple[float, bool]:
    layer = bits(w, 9, 0)
    x = ((2 * bits(w, 63, 18) + 1) / 2**46 - 1) * WIDTH[layer]
    return x, abs(x) < CORE[layer]


def settle(w: int, x: float, words: Pair) -> tuple[float, bool]:
    layer = bits(w, 9, 0)
    first, second = words
    if layer > 0:
        height = fma(unit(first), HEIGHT[layer + 1] - HEIGHT[layer], HEIGHT[layer])
        return x, below_exp(height, x * x * -0.5)
    e = -log(unit(first))
    t = e * (WIDTH[0] - R)
    return math.copysign(R + t, x), below_exp(unit(second), fma(-t, fma(t, 0.5, R), e))

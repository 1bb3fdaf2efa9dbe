"""The logarithm and the exponential."""

import math
from fractions import Fraction

from floats import fma


def _table(text: str) -> list[float]:
    return [float.fromhex(number) for number in text.split()]


THIRD = 1 / 3
LOG2E = float.fromhex("0x1.71547652b82fep+0")
LN2_HIGH = float.fromhex("0x1.62e42p-1")
LN2_LOW = float.fromhex("0x1.fdf473de6af28p-22")
LOWER = float.fromhex("0x1.6a09ep-1")

LOG = _table("""
-0x1.0000000000001p-2   0x1.9999999999981p-3  -0x1.5555555554c32p-3
 0x1.2492492494ddfp-3  -0x1.000000009e3dbp-3   0x1.c71c71c535c26p-4
-0x1.9999991512001p-4   0x1.745d174327583p-4  -0x1.55557112ab741p-4
 0x1.3b13cf6e9b2ebp-4  -0x1.248f13435ebaap-4   0x1.110ac7e866a88p-4
-0x1.00356ccc524eep-4   0x1.e310195f6ef8ep-5  -0x1.c38e1ed6985a3p-5
 0x1.a07437e6ba662p-5  -0x1.a21b01841f587p-5   0x1.debfc7738a827p-5
-0x1.bb81155c9f60bp-5   0x1.88af12b72b014p-6
""")

EXP = _table("""
0x1.0000000000001p-1   0x1.5555555555556p-3   0x1.5555555553d64p-5
0x1.11111111109b4p-7   0x1.6c16c1788b646p-10  0x1.a01a01a7c3d59p-13
0x1.a019b90eefe8ep-16  0x1.71de0daf7a6ccp-19  0x1.2891834686c7ep-22
0x1.af38a71a18cb9p-26
""")


def poly(terms: list[float], x: float) -> float:
    s = x * x
    even, odd = terms[-2:]
    for i in range(len(terms) - 4, -1, -2):
        even = fma(even, s, terms[i])
        odd = fma(odd, s, terms[i + 1])
    return fma(odd, x, even)


def split(x: float, low: float) -> tuple[float, int]:
    """The m and k with x = m 2^k and low <= m < 2 low, for low in [1/2, 1]."""
    assert 0 < x < math.inf
    m, k = math.frexp(x)
    return (m, k) if m >= low else (2 * m, k - 1)


def log_from(f: float, k: int, q: float) -> float:
    curve = fma(fma(q, f, THIRD), f, -0.5)
    return fma(k, LN2_HIGH, f) + fma(f * f, curve, k * LN2_LOW)


def log(x: float, e: int = 0) -> float:
    m, k = split(x, LOWER)
    f = m - 1
    return log_from(f, k + e, poly(LOG, f))


def exp_parts(t: float) -> tuple[float, int]:
    k = round(Fraction(t) * Fraction(LOG2E))
    r = fma(k, -LN2_LOW, fma(k, -LN2_HIGH, t))
    return fma(fma(poly(EXP, r), r, 1), r, 1), k


def below_exp(u: float, t: float) -> bool:
    p, k = exp_parts(max(t, -64))
    return u < math.ldexp(p, k)

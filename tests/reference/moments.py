"""The summary of a request: leaves, parents and the tree.

Each function adds the names of the branches that it takes to `trace`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from floats import fma

BLOCK = 2048


@dataclass(frozen=True)
class Summary:
    count: int
    zeros: int
    infinities: int
    min: float
    max: float
    mean_high: float = 0.0
    mean_low: float = 0.0
    m2: float = 0.0
    m3: float = 0.0
    m4: float = 0.0

    @property
    def exponent(self) -> int:
        size = max(abs(self.min), abs(self.max))
        if size == 0:
            return -1022
        return min(max(math.frexp(size)[1] - 1, -1022), 1022)


def two_sum(a: float, b: float) -> tuple[float, float]:
    s = a + b
    v = s - a
    return s, (a - (s - v)) + (b - v)


def total(step: Callable[[float, int], float]) -> float:
    # Plain loops, because sum() compensates its rounding from Python 3.12 on.
    result = 0.0
    for b in range(16):
        fold = 0.0
        for a in range(16):
            column = 0.0
            for r in range(8):
                column = step(column, 256 * r + 16 * a + b)
            fold += column
        result += fold
    return result


def leaf(start: int, values: list[float], trace: set[str]) -> Summary:
    """The summary of a block that holds `values` from position `start` on."""
    n = len(values)
    infinities = sum(map(math.isinf, values))
    # Adding +0 turns -0 into +0.
    head = Summary(n, values.count(0), infinities, min(values) + 0.0, max(values) + 0.0)
    if infinities:
        return head

    def padded(inside: list[float]) -> list[float]:
        return [0.0] * start + inside + [0.0] * (BLOCK - start - n)

    x = padded(values)
    factor = math.ldexp(1, -head.exponent)
    rough = total(lambda acc, p: acc + x[p]) / n
    if math.isnan(rough):
        trace.add("sum overflows both ways")
        rough = head.min
    centre = min(max(rough, head.min), head.max) * factor
    if math.isinf(rough):
        trace.add("sum overflows up" if rough > 0 else "sum overflows down")
    elif not head.min <= rough <= head.max:
        trace.add("centre limited")
    if head.min == head.max:
        trace.add("leaf of one" if n == 1 else "leaf all equal")

    z = padded([fma(value, factor, -centre) for value in values])
    q = [value * value for value in z]
    s1 = total(lambda acc, p: acc + z[p])
    s2 = total(lambda acc, p: acc + q[p])
    s3 = total(lambda acc, p: fma(q[p], z[p], acc))
    s4 = total(lambda acc, p: fma(q[p], q[p], acc))

    h = s1 / n
    e = s1 * h
    mean_high, mean_low = two_sum(centre, h)
    return replace(
        head,
        mean_high=mean_high,
        mean_low=mean_low,
        m2=s2 - e,
        m3=s3 - h * (3 * s2 - 2 * e),
        m4=s4 - h * (4 * s3 - h * (6 * s2 - 3 * e)),
    )


def _in_unit(child: Summary, exponent: int, trace: set[str]) -> Summary:
    shift = child.exponent - exponent
    r = 0.0 if shift < -1022 else math.ldexp(1, shift)
    if r == 0:
        trace.add("r = 0")
    elif (r * r) * (r * r) == 0:
        trace.add("r^4 underflows")
    elif r < 1:
        trace.add("units differ")
    return replace(
        child,
        mean_high=child.mean_high * r,
        mean_low=child.mean_low * r,
        m2=child.m2 * (r * r),
        m3=child.m3 * ((r * r) * r),
        m4=child.m4 * ((r * r) * (r * r)),
    )


def parent(left: Summary, right: Summary, trace: set[str]) -> Summary:
    head = Summary(
        left.count + right.count,
        left.zeros + right.zeros,
        left.infinities + right.infinities,
        min(left.min, right.min),
        max(left.max, right.max),
    )
    if head.infinities:
        if not (left.infinities and right.infinities):
            trace.add("one child infinite")
        return head

    a = _in_unit(left, head.exponent, trace)
    b = _in_unit(right, head.exponent, trace)
    if b.count > a.count:
        trace.add("heavier right child")
        a, b = b, a
    else:
        trace.add("heavier left child" if a.count > b.count else "equal children")

    wb = float(b.count) / float(head.count)
    wa = 1 - wb
    delta = (b.mean_high - a.mean_high) + (b.mean_low - a.mean_low)
    s, t = two_sum(a.mean_high, delta * wb)
    mean_high, mean_low = two_sum(s, t + a.mean_low)
    q = delta * delta
    v = q * (a.count * wb)
    from_m2 = 6 * (wa * wa * b.m2 + wb * wb * a.m2)
    from_m3 = 4 * delta * (wa * b.m3 - wb * a.m3)
    return replace(
        head,
        mean_high=mean_high,
        mean_low=mean_low,
        m2=(a.m2 + b.m2) + v,
        m3=(a.m3 + b.m3) + delta * (v * (wa - wb) + 3 * (wa * b.m2 - wb * a.m2)),
        m4=(a.m4 + b.m4) + (q * (v * (1 - 3 * (wa * wb)) + from_m2) + from_m3),
    )


def summarize(offset: int, values: list[float], trace: set[str]) -> Summary:
    """The root summary of the values from index `offset` on."""
    first, last = offset // BLOCK, (offset + len(values) - 1) // BLOCK
    if first == last:
        return leaf(offset % BLOCK, values, trace)
    # The lowest node over both ends splits them at their highest differing bit.
    level = (first ^ last).bit_length() - 1
    cut = (last >> level << level) * BLOCK - offset
    left = summarize(offset, values[:cut], trace)
    right = summarize(offset + cut, values[cut:], trace)
    return parent(left, right, trace)

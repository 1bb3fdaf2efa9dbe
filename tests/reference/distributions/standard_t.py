"""Student's t."""

import math

from composition import (
    HIGH_CLAMP,
    compose,
    half,
    parts,
)
from floats import F16, F32, LARGEST, SMALLEST
from known import ACROSS_2_32, ACROSS_BLOCKS, AT_THE_END, Request
from parts import (
    derive,
    gamma_attempts,
    gamma_branches,
    gamma_part,
    normal_part,
)
from philox import PhiloxWords

FAMILY = 6


def sample(words: PhiloxWords, request: Request, trace: set[str]) -> float:
    (df,) = request.operands
    words = derive(words, FAMILY)
    (first, second), (_, fourth) = words.draw(0), words.draw(1)
    z = normal_part(words, first, 0, trace)
    g, m = gamma_part(words, half(df), second, fourth, 1, trace)
    gf, ge = parts(g)
    af, ae = parts(half(df))
    e = (ae - ge) // 2
    trace.add(f"{'negative' if ae < ge else 'other'} exponent, rest {ae - ge - 2 * e}")
    f = abs(z) * math.sqrt(af / gf * 2.0 ** (ae - ge - 2 * e))
    x = compose(f, e, -m * 2.0**63, False, trace)
    return -x if z < 0 else x


BRANCHES = {
    *gamma_branches(1),
    HIGH_CLAMP,
    *(f"{sign} exponent, rest {r}" for sign in ("negative", "other") for r in (0, 1)),
    "normal wedge accept",
    "normal wedge reject",
    "normal negative tail accept",
    "normal positive tail reject",
    "F64 infinity",
    "F64 minus infinity",
}

REQUESTS = [
    Request(
        "retries",
        (2.0,),
        offset=9108,
        samples=300,
        reaches=(*gamma_attempts(1), "normal wedge accept", "normal wedge reject"),
    ),
    Request(
        "tail hit",
        (5.0,),
        offset=200538,
        samples=64,
        reaches=("normal negative tail accept",),
    ),
    Request(
        "tail miss",
        (30.0,),
        offset=76288,
        samples=64,
        reaches=("normal positive tail reject",),
    ),
    Request("df 1", (1.0,), offset=ACROSS_BLOCKS),
    Request("f32", (3.7,), offset=ACROSS_2_32, dtype=F32),
    Request("f16", (0.3,), offset=AT_THE_END, dtype=F16),
    Request("small df", (0.02,)),
    Request("overflow", (0.0005,), samples=200, reaches=(HIGH_CLAMP,)),
    Request("smallest df", (SMALLEST,)),
    Request("largest df", (LARGEST,)),
]

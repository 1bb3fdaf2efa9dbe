"""The branches that the vectors must take, and the check that they do."""

import math
from collections.abc import Iterable

from floats import BF16, DTYPES, F16, F32, F64, I64, Dtype, round_to, spacing

VERDICTS = ("accept", "reject")
FORMS = {"plain", "boosted", "plain log", "boosted log"}

_EITHER_SOURCE = {
    "squeeze",
    "y <= -1",
    "small d",
    "large d",
    "-2048 bound",
    *(f"full {v}, k {sign} 0" for v in VERDICTS for sign in "<=>"),
    *(
        f"{place} {v}"
        for v in VERDICTS
        for place in (
            "prefix 0",
            "wedge",
            "top layer",
            "positive tail",
            "negative tail",
        )
    ),
}

SCRIPTED = _EITHER_SOURCE | {"attempt cap"}

KNOWN = _EITHER_SOURCE | {
    *(f"later {place} {v}" for v in VERDICTS for place in ("wedge", "tail")),
    *(f"ends on attempt {j}" for j in range(6)),
    *(
        f"{dtype.name} {kind}"
        for dtype in DTYPES
        for kind in ("zero", "subnormal", "infinity", "minus infinity")
    ),
    *(f"{dtype.name} {form}" for dtype in DTYPES for form in FORMS),
    *(
        f"{dtype.name} tie {way}{direct}"
        for dtype in (F16, BF16)
        for way in ("down", "up")
        for direct in ("", ", unlike direct rounding")
    ),
    "F32 tie down",
    "F32 tie up",
    # No log is close enough to 0 to vanish in a dtype with a wider range.
    "F16 minus zero",
    "leaf of one",
    "leaf all equal",
    "centre limited",
    "sum overflows up",
    "sum overflows down",
    "units differ",
    "r^4 underflows",
    "r = 0",
    "heavier left child",
    "heavier right child",
    "equal children",
    "one child infinite",
}


def of_delivery(x: float, value: float, dtype: Dtype) -> set[str]:
    """What happened to the f64 sample x on its way to the delivered value."""
    if dtype == I64:
        return set()
    minus = "minus " if math.copysign(1, value) < 0 else ""
    if math.isinf(value):
        return {f"{dtype.name} {minus}infinity"}
    names = set()
    if abs(value) < math.ldexp(1, dtype.min_exponent):
        names.add(f"{dtype.name} {minus}{'subnormal' if value else 'zero'}")
    before = x if dtype in (F64, F32) else round_to(x, F32)
    if 2 * abs(value - before) == spacing(before, dtype):
        way = "down" if abs(value) < abs(before) else "up"
        direct = "" if round_to(x, dtype) == value else ", unlike direct rounding"
        names.add(f"{dtype.name} tie {way}{direct}")
    return names


def require(who: str, wanted: Iterable[str], taken: Iterable[str]) -> None:
    if missing := set(wanted) - set(taken):
        raise ValueError(f"{who}: does not reach {sorted(missing)}")

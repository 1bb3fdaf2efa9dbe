"""The tables of gamma's tails, from the header that their specification names."""

import re
from pathlib import Path

_ROOT = Path(__file__).resolve().parents[2]
_TEXT = (_ROOT / "kernels/arithmetic/special_constants-inl.h").read_text()


def _table(name: str) -> list[float]:
    ((length, body),) = re.findall(rf"k{name}Series\[(\d+)\] = \{{([^}}]*)\}}", _TEXT)
    terms = [float.fromhex(number) for number in body.replace(",", " ").split()]
    assert len(terms) == int(length)
    return terms


ERFC = _table("Erfc")
GAMMA = _table("Gamma")
STIRLING = _table("Stirling")
DIGAMMA = _table("Digamma")
TEMME = _table("Temme")
NORMAL_POINT = _table("NormalPoint")

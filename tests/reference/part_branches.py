"""The branches of the parts that the known answers must take.

A distribution must take the common branches of each of its parts. The rare ones need a
request each, so the distributions share them out.

Left out are those that no index is known to take: the caps on attempts, and a Poisson
sum that stalls. test_family.py takes them with scripted words.
"""

from collections.abc import Iterable

from branches import VERDICTS


def _both(*places: str) -> set[str]:
    return {f"{place} {verdict}" for place in places for verdict in VERDICTS}


def _attempts(count: int) -> set[str]:
    return {f"ends on attempt {j}" for j in range(count)}


def _of(kind: str, part: int, names: Iterable[str]) -> set[str]:
    return {f"{kind} {part}: {name}" for name in names}


def of_gamma(part: int) -> set[str]:
    forms = {"squeeze", "plain", "boosted", "small d", "large d"}
    return _of("gamma", part, forms | _both("full", "wedge") | _attempts(3))


def of_normal(part: int) -> set[str]:
    return _of("normal", part, _both("wedge") | _attempts(2))


def of_poisson(part: int) -> set[str]:
    simple = {"mean 0", "sum reached at once", "sum reached later", "squeeze"}
    tests = _both(
        *("stirling table", "stirling series"),
        *("deviance near", "deviance below", "deviance above"),
    )
    rest = {"k < 0", "k rounded"} | _both("k = 0") | _attempts(4)
    return _of("poisson", part, simple | tests | rest)


OF_BINOMIAL = {
    f"binomial: {name}"
    for name in {"plain", "flipped", "sum reached at once", "sum reached later"}
    | {"squeeze", "k < 0", "k > n"}
    | _both("stirling table", "stirling series", "deviance near", "deviance below")
    | _attempts(4)
}
RARE_OF_BINOMIAL = {
    f"binomial: {name}"
    for name in {"k rounded"} | _both("k = 0", "k = n", "deviance above")
}

_ZIGGURAT = _both(
    "top layer", "positive tail", "negative tail", "later wedge", "later tail"
)
_GAMMA = {
    "y <= -1",
    *_ZIGGURAT,
    *_both("prefix 0"),
    *_attempts(4),
    *(f"full {verdict}, k {sign} 0" for verdict in VERDICTS for sign in "<=>"),
}
_TABLE = {f"stirling of {k}" for k in range(1, 16)}

KNOWN = {
    *_of("normal", 0, _ZIGGURAT | _attempts(3)),
    *(name for part in (0, 1) for name in _of("gamma", part, _GAMMA)),
    *(name for part in (0, 1) for name in _of("poisson", part, _TABLE | _attempts(6))),
}

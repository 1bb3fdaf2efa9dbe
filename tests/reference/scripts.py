"""Hand-made words for the corners that Philox words never reach in practice."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from floats import LARGEST
from philox import Pair
from sampler import constants, variate
from ziggurat import LAYERS, propose, settle

ONES = 2**64 - 1
HALF = 2**63
LAST = 2**46 - 1  # The highest position
MIDDLE = 2**45  # The lowest position above x = 0


def word(position: int, prefix: int, layer: int) -> int:
    return position << 18 | prefix << 10 | layer


# Every shape accepts this word, so a rejection shows as a value of its own.
RETRY = word(MIDDLE + 0x123456789AB, 200, 300)


class Script(NamedTuple):
    first: int
    # An acceptance word of all ones is the most lenient, because u is 1 - uniform.
    accept: Pair = (ONES, RETRY)
    edge: Pair = (HALF, HALF)
    boost: int = 0x9000000000000000

    def shared(self, n: int) -> int:
        return self.boost if n else self.first

    def draw(self, n: int) -> Pair:
        return self.edge if n % 2 else self.accept


class ScriptedCase(NamedTuple):
    name: str
    script: Script
    shape: float
    scale: float = 1.0
    log: bool = False


def _flip(holds: Callable[[int], bool], low: int, high: int) -> Pair:
    """Neighbours between low and high that `holds` tells apart."""
    at_low = holds(low)
    if holds(high) == at_low:
        raise ValueError("both ends are on the same side of the boundary")
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(middle) == at_low else (low, middle)
    return low, high


def _accepted(script: Script, shape: float) -> bool:
    trace: set[str] = set()
    variate(script, shape, trace)
    return "ends on attempt 0" in trace


def _extremes() -> Iterator[ScriptedCase]:
    top, bottom = word(LAST, 255, 0), word(0, 255, 0)
    scripts = {
        "all words zero": Script(0, (0, 0), (0, 0), 0),
        "all words one": Script(ONES, (ONES, ONES), (ONES, ONES), ONES),
        "smallest positive x, acceptance zeros": Script(word(MIDDLE, 0, 1), (0, RETRY)),
        "smallest negative x, acceptance ones": Script(word(MIDDLE - 1, 255, 1022)),
        "core, acceptance zeros": Script(word(3 * 2**44, 0, 500), (0, RETRY)),
        "core, acceptance ones": Script(word(2**40, 255, 500)),
        "wedge uniform zeros": Script(word(LAST - 2**30, 255, 700), edge=(0, 0)),
        "wedge uniform ones": Script(word(2**30, 255, 700), edge=(ONES, ONES)),
        "top layer uniform zeros": Script(word(2**44, 255, 1023), edge=(0, 0)),
        "top layer uniform ones": Script(word(MIDDLE, 255, 1023), edge=(ONES, ONES)),
        "tail uniforms zeros": Script(top, edge=(0, 0)),
        "tail uniforms ones": Script(top, edge=(ONES, ONES)),
        "tail uniforms zeros and ones": Script(bottom, edge=(0, ONES)),
        "tail uniforms ones and zeros": Script(bottom, edge=(ONES, 0)),
    }
    # The smallest first uniform is always a miss, so the farthest hit lies before it.
    _, far = _flip(lambda first: settle(top, 1, (first, 0))[1], 0, ONES)
    scripts["farthest positive tail point"] = Script(top, edge=(far, 0))
    scripts["farthest negative tail point"] = Script(bottom, edge=(far, 0))
    for name, script in scripts.items():
        for shape in (0.25, 10.076, 1e12):
            yield ScriptedCase(f"{name}, shape {shape:g}", script, shape)
    for name in ("farthest positive tail point", "farthest negative tail point"):
        for shape in (257.0, 1e30, LARGEST):
            yield ScriptedCase(f"{name}, shape {shape:g}", scripts[name], shape)


def _boosts() -> Iterator[ScriptedCase]:
    for name, boost in ("zeros", 0), ("ones", ONES):
        script = Script(RETRY, boost=boost)
        for shape, scale in (5e-324, 1.0), (0.03, LARGEST), (0.999, 1e-300):
            title = f"boost uniform {name}, shape {shape:g}"
            yield ScriptedCase(title, script, shape, scale)
            yield ScriptedCase(f"{title}, log", script, shape, scale, log=True)


def _caps() -> Iterator[ScriptedCase]:
    miss = word(LAST, 255, LAYERS // 2)
    wedges = Script(miss, (ONES, miss), (ONES, ONES))
    yield ScriptedCase("attempt cap from wedge misses", wedges, 2.3335, 1 / 3)
    yield ScriptedCase("attempt cap, log", wedges, 0.25, 1 / 3, log=True)
    yield ScriptedCase("attempt cap at the largest shape", wedges, LARGEST)
    strict = word(2**44, 0, 500)
    yield ScriptedCase(
        "attempt cap from the full test", Script(strict, (0, strict)), 1.0
    )


def _boundary(
    name: str,
    shape: float,
    script: Callable[[int], Script],
    high: int,
    holds: Callable[[Script, float], bool] = _accepted,
) -> Iterator[ScriptedCase]:
    """The scripts on both sides of a decision, which pin its last bits."""
    for n in _flip(lambda n: holds(script(n), shape), 0, high):
        side = "inside" if holds(script(n), shape) else "outside"
        yield ScriptedCase(f"just {side} {name}, shape {shape:g}", script(n), shape)


def _acceptance(name: str, shape: float, position: int) -> Iterator[ScriptedCase]:
    def script(k: int) -> Script:
        return Script(word(position, k >> 44, 1), (k % 2**44 << 20, RETRY))

    return _boundary(f"the full test {name}", shape, script, 2**52 - 1)


def _boundaries() -> Iterator[ScriptedCase]:
    def at(position: int) -> Script:
        return Script(word(position, 255, 1), edge=(ONES, ONES))

    def above_minus_one(script: Script, shape: float) -> bool:
        return propose(script.first)[0] * constants(shape)[1] > -1

    def wedge(first: int) -> Script:
        return Script(word(LAST - 2**33, 255, 700), edge=(first, 0))

    def tail(second: int) -> Script:
        return Script(word(LAST, 255, 0), edge=(2**58, second))

    yield from _boundary("y > -1", 1.0, at, MIDDLE, above_minus_one)
    for shape in (0.25, 1.0):
        yield from _boundary("the lowest accepted y", shape, at, MIDDLE)
    yield from _boundary("the wedge at its top", 1e12, at, MIDDLE)
    yield from _boundary("the wedge", 10.076, wedge, ONES)
    yield from _boundary("the tail", 10.076, tail, ONES)
    yield from _acceptance("with k < 0", 1.0, 5 * 2**42)
    yield from _acceptance("with k > 0", 1.0, 14 * 2**42)
    for shape in (10.076, 1e12):
        yield from _acceptance("with k = 0", shape, 13 * 2**42)


SCRIPTED_CASES = [*_extremes(), *_boosts(), *_caps(), *_boundaries()]

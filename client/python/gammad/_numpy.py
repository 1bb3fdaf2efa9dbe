"""A numpy.random.Generator over one of ours."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

from . import _core
from ._draws import DRAWS
from ._generator import Generator, default_rng, start_of


class _Seeds(ISpawnableSeedSequence):
    """For libraries that spawn through a bit generator's seed sequence."""

    def __init__(self, source: Generator) -> None:
        self._source = source

    def spawn(self, n_children: int) -> list[Any]:
        # They must be NumPy's own, which give the same state whenever they are asked.
        children = self._source.spawn(n_children)
        return [np.random.SeedSequence(c._rng.position()[:2]) for c in children]

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return self.spawn(1)[0].generate_state(n_words, dtype)


class BitGenerator(np.random.BitGenerator):
    """The bits of a generator's uniform samples. `seed` is as for `default_rng`."""

    def __init__(self, seed: Any = None) -> None:
        self._source = default_rng(seed)
        seeds: Any = _Seeds(self._source)
        super().__init__(seeds)
        self._bits = _core.Bits(self._source._rng)
        self._bits.serve(self.capsule)

    @property
    def state(self) -> Any:
        """Setting it moves the generator, which no other thread may then be using."""
        return {"bit_generator": "gammad", "state": self._source.position}

    @state.setter
    def state(self, value: Any) -> None:
        if not isinstance(value, dict) or value.get("bit_generator") != "gammad":
            raise ValueError("state must be that of a bit generator of gammad's")
        _core.restore(self._source._rng, start_of(None, None, value["state"]))

    def spawn(self, n_children: int) -> list[Any]:
        return [BitGenerator(child) for child in self._source.spawn(n_children)]

    def __reduce__(self) -> tuple[Any, ...]:
        # An older RandomState takes exactly three items apart.
        return BitGenerator, (self._source,), None


class NumpyGenerator(np.random.Generator):
    """Made by `Generator.numpy`."""

    def __init__(self, bit_generator: BitGenerator) -> None:
        if not isinstance(bit_generator, BitGenerator):
            raise TypeError("give other bit generators to numpy.random.Generator")
        super().__init__(bit_generator)
        self._source = bit_generator._source

    def spawn(self, n_children: int) -> list[Any]:
        return [child.numpy() for child in self._source.spawn(n_children)]

    def __reduce__(self) -> tuple[Any, ...]:
        return NumpyGenerator, (self.bit_generator,)


# Where our signatures are not NumPy's, because the scale has to be named.
def _gamma(self: Generator, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
    return self.gamma(shape, scale=scale, size=size)


def _normal(self: Generator, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
    return self.normal(loc, scale=scale, size=size)


def _exponential(self: Generator, scale: Any = 1.0, size: Any = None) -> Any:
    return self.exponential(scale=scale, size=size)


def _standard_exponential(
    self: Generator,
    size: Any = None,
    dtype: Any = np.float64,
    method: str = "zig",
    out: Any = None,
) -> Any:
    if method != "zig":
        raise ValueError("another method is NumPy's to serve")
    return self.standard_exponential(size, dtype, out)


_ADAPTERS: dict[str, Callable[..., Any]] = {
    "gamma": _gamma,
    "normal": _normal,
    "exponential": _exponential,
    "standard_exponential": _standard_exponential,
}


def _override(name: str) -> Callable[..., Any]:
    """Our draw. NumPy answers what that refuses, with samples or its usual error."""
    ours = _ADAPTERS.get(name) or getattr(Generator, name)
    theirs = getattr(np.random.Generator, name)
    declared = inspect.signature(ours).parameters.values()
    shared = [p for p in declared if p.kind is p.POSITIONAL_OR_KEYWORD]
    keywords = frozenset(p.name for p in shared)

    def method(self: NumpyGenerator, *arguments: Any, **named: Any) -> Any:
        if keywords.issuperset(named):
            try:
                return ours(self._source, *arguments, **named)
            except ValueError:
                pass
        return theirs(self, *arguments, **named)

    vars(method)["__signature__"] = inspect.Signature(shared)
    method.__name__, method.__doc__ = name, theirs.__doc__
    method.__qualname__ = f"{NumpyGenerator.__name__}.{name}"
    return method


for _name in DRAWS:
    if hasattr(np.random.Generator, _name):
        setattr(NumpyGenerator, _name, _override(_name))


Generator._as_numpy = lambda source: NumpyGenerator(BitGenerator(source))

"""Models."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core


class Model:
    """A simulation of one scenario, as the body of a Python function.

    Its names that it never sets are `data`: numbers, and arrays of one or two
    dimensions, which are copied. Give it to `sample`, `batches`, `moments`, `histogram`
    or `quantiles` in a distribution's place. If it returns several variables, each of
    those gives a dict by their names, unless `result` names one.
    """

    _compiled: _core.Model

    def __init__(self, text: str, /, **data: ArrayLike) -> None:
        if not isinstance(text, str):
            raise TypeError(f"text is a {type(text).__name__}; it must be a str")
        self._compiled = _core.model(text.encode(errors="replace").decode(), data)

    @property
    def text(self) -> str:
        return self._compiled.text

    @property
    def results(self) -> tuple[str, ...]:
        """Their names. A single result's is empty, unless it is a variable."""
        return tuple(self._compiled.results)

    def with_data(self, /, **data: ArrayLike) -> Model:
        """The same text, and so the same random numbers, with some data replaced."""
        other = Model.__new__(Model)
        other._compiled = self._compiled.with_data(data)
        return other

    def __getstate__(self) -> tuple[str, dict[str, Any]]:
        return self.text, self._compiled.data()

    def __setstate__(self, state: tuple[str, dict[str, Any]]) -> None:
        data = {
            name: x if isinstance(x, float) else np.frombuffer(x[0]).reshape(x[1])
            for name, x in state[1].items()
        }
        self._compiled = _core.model(state[0], data)

    def __repr__(self) -> str:
        returns = ", ".join(self.results) or "one value"
        return f"<gammad.Model that returns {returns}>"


def choose_result(model: Model, options: dict[str, Any]) -> tuple[str, ...]:
    """Turns any `result` into a component. Gives the keys of a dict, if one is due."""
    names, wanted = model.results, options.pop("result", None)
    if wanted is not None and (not wanted or wanted not in names):
        raise ValueError(f"result is {wanted!r}, but this is a {model!r}")
    if wanted is not None and len(names) > 1:
        options["component"] = names.index(wanted)
    return names if len(names) > 1 and options.get("component") is None else ()


def by_name(names: tuple[str, ...], rows: Any) -> Any:
    if not names:
        return rows
    return {
        name: rows[..., k] if rows.ndim > 1 else rows[k] for k, name in enumerate(names)
    }

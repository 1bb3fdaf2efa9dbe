"""One block of a large draw, made without the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._arguments import Dimensions
from ._generator import Generator
from ._model import Model

# The last axis of these is a row's, and not the samples'.
ROW_PARAMETERS = "alpha", "pvals"

# The seed, the stream and the offset of a draw's first sample.
Start = tuple[int, int, int]

# So many values take about as long as a call from Python.
_WORTH_A_CALL = 1024
_SLAB = 2**18


@dataclass(frozen=True)
class Draw:
    """A call of a generator, but for the values of its arrays."""

    of: Model | str  # Or the name of a method.
    fixed: dict[str, Any]
    arrays: tuple[str, ...]  # Their names.
    dimensions: Dimensions  # Of all the samples.

    def _from(self, start: Start, arrays: Sequence[Any], **options: Any) -> Any:
        rng, named = _core.Rng(*start), self.fixed | options
        if isinstance(self.of, Model):
            return _core.draw(rng, None, self.of._compiled, {}, named)
        named.update(zip(self.arrays, arrays, strict=True))
        return getattr(Generator(None, rng), self.of)(**named)

    def check(self, shapes: Sequence[Dimensions]) -> Any:
        """Raises for a bad name, option or number. It gives an array of no samples."""
        arrays = [
            np.ones((0, *shape[-1:]) if name in ROW_PARAMETERS else 0)
            for name, shape in zip(self.arrays, shapes, strict=True)
        ]
        if isinstance(self.of, Model) and arrays:
            _core.refuse_keyword(self.arrays[0])
        return self._from((0, 0, 0), arrays, size=0)

    def fill(
        self, out: Any, start: Start, corner: Sequence[int], arrays: Sequence[Any]
    ) -> None:
        """The block at a corner. `out` and the arrays have a last axis for any row."""
        if out.size == 0:
            return
        extents, (seed, stream, offset) = out.shape[:-1], start
        steps = [math.prod(self.dimensions[i + 1 :]) for i in range(len(extents))]
        # From this axis on, the samples are consecutive.
        partial = [i for i, n in enumerate(extents) if n != self.dimensions[i]]
        cut = max(partial, default=0)
        if cut and steps[cut - 1] * out.shape[-1] <= _WORTH_A_CALL and self._is_cheap():
            return self._fill_from_lines(out, start, corner, arrays, cut)
        offset += sum(i * step for i, step in zip(corner, steps, strict=False))
        if self.check([array.shape for array in arrays]).ndim == 1:
            out = out[..., 0]
        wide = []
        for name, array in zip(self.arrays, arrays, strict=True):
            array = np.broadcast_to(array, extents + array.shape[-1:])
            wide.append(array if name in ROW_PARAMETERS else array[..., 0])
        for run in np.ndindex(extents[:cut]):
            first = offset + sum(i * step for i, step in zip(run, steps, strict=False))
            at = *run, ...
            self._from((seed, stream, first), [a[at] for a in wide], out=out[at])

    def _is_cheap(self) -> bool:
        """Whether a sample is quick, and cannot fail if its parameters are valid."""
        return not isinstance(self.of, Model) and self.of != "truncated_gamma"

    def _fill_from_lines(
        self,
        out: Any,
        start: Start,
        corner: Sequence[int],
        arrays: Sequence[Any],
        cut: int,
    ) -> None:
        """Makes all of the axis `cut`, a slab at a time, and keeps the block's part."""
        length, first, before = self.dimensions[cut], corner[cut], (slice(None),) * cut
        own = *before, slice(first, first + out.shape[cut])
        line = out.size // out.shape[cut - 1] // out.shape[cut] * length
        height = max(_SLAB // line, 1)
        for top in range(0, out.shape[cut - 1], height):
            slab = *before[1:], slice(top, top + height)
            parts = [a if a.shape[cut - 1] == 1 else a[slab] for a in arrays]
            # The nearest of the block's parameters stand in for those outside it.
            nearest = np.arange(length) - first
            parts = [
                a if a.shape[cut] == 1 else a.take(nearest, cut, mode="clip")
                for a in parts
            ]
            shape, at = list(out[slab].shape), list(corner)
            shape[cut], at[cut], at[cut - 1] = length, 0, corner[cut - 1] + top
            self.fill(lines := np.empty(shape, out.dtype), start, at, parts)
            out[slab] = lines[own]

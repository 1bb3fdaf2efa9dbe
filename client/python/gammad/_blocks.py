"""One block of a large draw, made without the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core, _sequence
from ._arguments import Dimensions
from ._generator import Generator
from ._model import Model

# The last axis of these is a row's, and not the samples'.
ROW_PARAMETERS = "alpha", "pvals"

# The seed, the stream and the offset of a draw's first sample.
Start = tuple[int, int, int]

# So many values take about as long as a call from Python.
_WORTH_A_CALL = 1024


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
        offset += sum(i * step for i, step in zip(corner, steps, strict=False))
        # From this axis on, the samples are consecutive.
        partial = [i for i, n in enumerate(extents) if n != self.dimensions[i]]
        cut = max(partial, default=0)
        are_short = cut and math.prod(out.shape[cut:]) < _WORTH_A_CALL
        if self.check([array.shape for array in arrays]).ndim == 1:
            out = out[..., 0]
        wide = []
        for name, array in zip(self.arrays, arrays, strict=True):
            array = np.broadcast_to(array, extents + array.shape[-1:])
            wide.append(array if name in ROW_PARAMETERS else array[..., 0])
        if are_short and not isinstance(self.of, Model):
            axes = np.indices(extents, sparse=True)
            indices = sum((i * s for i, s in zip(axes, steps, strict=True)), offset)
            named = self.fixed | dict(zip(self.arrays, wide, strict=True))
            getattr(_sequence.Sequence(seed, stream), self.of)(
                **named, at=indices, out=out
            )
            return
        for run in np.ndindex(extents[:cut]):
            first = offset + sum(i * step for i, step in zip(run, steps, strict=False))
            at = *run, ...
            self._from((seed, stream, first), [a[at] for a in wide], out=out[at])

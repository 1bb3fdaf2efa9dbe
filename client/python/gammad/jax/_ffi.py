"""Calls to the engine through XLA's foreign function interface. xla.cc serves them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax

from .. import _core
from .._arguments import Dimensions

jax.ffi.register_ffi_target("gammad", _core.xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target("gammad", _core.xla_handler(True), platform="CUDA")


@dataclass(frozen=True)
class Call:
    """All but the arrays. A batch's dimensions come before their own."""

    name: str
    operands: tuple[str, ...]
    size: Dimensions  # Of one member of the batch.
    dtype: Any
    log: bool

    @property
    def has_seed(self) -> bool:
        return self.operands[0] == "seed"

    def batch_rank(self, arrays: Sequence[Any]) -> int:
        return len(arrays[-1].shape) - len(self.size)

    def into(self, result: Any, *arrays: Any, steps: Sequence[int] = ()) -> Any:
        """An array of the type `result`. With `steps`, the last array is a start."""
        names, attributes = self.operands, {}
        if steps:
            names, attributes = (*names, "start"), {"steps": ",".join(map(str, steps))}
        return jax.ffi.ffi_call("gammad", result)(
            *arrays,
            name=self.name,
            operands=",".join(names),
            log=str(self.log).lower(),
            **attributes,
        )

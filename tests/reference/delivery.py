"""The values that a client gets from any distribution. `samples` is the entry."""

import importlib
from collections.abc import Sequence
from types import ModuleType

import branches
from floats import F64, I64, Dtype, deliver
from philox import PhiloxWords


def module_of(name: str) -> ModuleType:
    return importlib.import_module(f"distributions.{name}")


def samples(
    name: str,
    values: Sequence[float],
    seed: int,
    stream: int,
    offset: int,
    count: int,
    dtype: Dtype = F64,
    log: bool = False,
    trace: set[str] | None = None,
) -> list[float]:
    """The samples from index `offset` on, rounded to the dtype and widened back to f64.

    `values` are the parameters in order. A row's values stand for its first. `offset`
    and `count` are then in rows, and the rows follow each other in the result.
    The names of the branches that are taken are added to `trace`.
    """
    module = module_of(name)
    if log and "log" not in module.OUTPUTS:
        raise ValueError(f"{name} has no log output")
    if dtype == I64 and "int64" not in module.OUTPUTS:
        raise ValueError(f"{name} has no int64 output")
    trace = set() if trace is None else trace
    operands = [float(value) for value in values]
    result = []
    for i in range(offset, offset + count):
        drawn = module.sample(PhiloxWords(seed, stream, i), *operands, log, trace)
        if hasattr(module, "limit"):
            drawn = module.limit(drawn, *operands, dtype, log, trace)
        for x in drawn if isinstance(drawn, list) else [drawn]:
            result.append(deliver(x, dtype))
            trace.update(branches.of_delivery(x, result[-1], dtype))
    return result

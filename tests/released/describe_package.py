"""Prints the public names of the importable gammad package, as JSON.

A callable has its parameters, a class its bases, and anything else null.
"""

import dataclasses
import inspect
import json
from collections.abc import Iterator
from typing import Any

import gammad
import gammad.torch

# Only the package makes these, so their constructors are not public.
RETURNED_ONLY = ("Client", "Generator")


def parameters(function: Any) -> list[dict[str, Any]]:
    return [
        {
            "name": p.name,
            "kind": p.kind.name,
            "default": None if p.default is p.empty else repr(p.default),
        }
        for p in inspect.signature(function).parameters.values()
    ]


def describe(name: str, thing: Any) -> Iterator[tuple[str, Any]]:
    if not inspect.isclass(thing):
        yield name, parameters(thing) if inspect.isfunction(thing) else None
        return
    yield name, None
    for base in thing.__mro__[1:]:
        if not base.__module__.startswith("gammad"):
            yield f"{name} as a {base.__name__}", None
    if dataclasses.is_dataclass(thing):
        yield from ((f"{name}.{f.name}", None) for f in dataclasses.fields(thing))
    for member, value in inspect.getmembers(thing):
        public = not member.startswith("_")
        own = inspect.isfunction(value) and value.__module__.startswith("gammad")
        if member == "__init__" and thing.__name__ in RETURNED_ONLY:
            continue
        if public or (own and member.endswith("__")):
            yield f"{name}.{member}", parameters(value) if own else None


things = {name: getattr(gammad, name) for name in gammad.__all__}
things["torch.Gamma"] = gammad.torch.Gamma
print(json.dumps(dict(pair for item in things.items() for pair in describe(*item))))

"""Gamma samples for a CPU tensor from a client, with the operator's bits."""

from typing import Any

import torch

from .._client import Client
from . import _derivatives
from ._autograd import differentiable, in_forward_mode
from ._engine import result_for
from ._seeds import is_tracing


def can_serve(*tensors: Any) -> bool:
    """A daemon needs real values on the host, and no graph can hold a call to it."""
    return not (is_tracing() or in_forward_mode()) and all(
        type(t) in (torch.Tensor, torch.nn.Parameter) and t.device.type == "cpu"
        for t in tensors
    )


def _draw(a: Any, rate: Any, seed: Any, log: bool, clamp: bool, client: Client) -> Any:
    out = result_for(a, rate)
    if out.numel() == 0:
        return out
    narrow = out.dtype == torch.bfloat16
    client.gamma(
        a,
        rate=rate,
        out=out.view(torch.int16).numpy().view("u2") if narrow else out.numpy(),
        seed=int(seed),
        dtype=out.dtype,
        log=log,
    )
    return out.clamp_(min=torch.finfo(out.dtype).tiny) if clamp and not log else out


def _derivative(*arguments: Any) -> Any:
    return _derivatives.of_gamma(*arguments[:-1])


# As the operator, with a client for a last argument.
gamma = differentiable(_draw, _derivative, sparing=0)

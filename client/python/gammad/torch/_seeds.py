"""Which of PyTorch's generators a draw's seed comes from.

The operators are pure functions of a seed, which is a tensor from torch.randint. So
whatever PyTorch does for its random operators, in graphs, checkpoints and vmap, it does
for these draws too.
"""

from typing import Any

import torch


def _never() -> bool:
    return False


# PyTorch 1.13 has no compiler.
is_compiling = getattr(getattr(torch, "compiler", None), "is_compiling", _never)


def is_capturing(device: Any) -> bool:
    """Whether the current stream is recording a graph of the device's own."""
    module = getattr(torch, device.type, None)
    return bool(getattr(module, "is_current_stream_capturing", _never)())


def is_tracing() -> bool:
    """Whether PyTorch is recording operators, to run them again later."""
    if is_compiling() or torch.jit.is_tracing():
        return True
    keys = getattr(torch._C, "_TorchDispatchModeKey", None)
    return keys is not None and torch._C._get_dispatch_mode(keys.PROXY) is not None


def seed_from(device: Any, generator: Any) -> Any:
    """From `generator`, or else from the device's own, as PyTorch's samplers do."""
    source = device if generator is None else generator.device
    # With the keyword, even if it is None, Inductor keeps PyTorch's generator. Its own
    # has only 32 bits of seed on the CPU, so a long run would repeat whole draws.
    return torch.randint(2**53, (), generator=generator, device=source)


def portable_seed(device: Any, generator: Any) -> Any:
    """The same, but from the CPU's generator unless a graph needs the device's."""
    if device.type in ("cpu", "meta") or is_tracing() or is_capturing(device):
        return seed_from(device, generator)
    return seed_from("cpu", generator)

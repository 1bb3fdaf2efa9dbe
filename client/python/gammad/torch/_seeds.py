"""Which of PyTorch's generators a draw's seed comes from.

The operators are pure functions of a seed, which is a tensor from torch.randint. So
whatever PyTorch does for its random operators, in graphs, checkpoints and vmap, it does
for these draws too.
"""

from typing import Any

import torch
from torch.compiler import is_compiling

SEED_LIMIT = 2**53


def is_capturing(device: Any) -> bool:
    """Whether the device's current stream is recording a graph."""
    module: Any = getattr(torch, device.type, None)
    if not hasattr(module, "is_current_stream_capturing"):
        return False
    # That function speaks only of the current device.
    if device.index == module.current_device():
        return bool(module.is_current_stream_capturing())
    with module.device(device):
        return bool(module.is_current_stream_capturing())


def is_tracing() -> bool:
    """Whether PyTorch is recording operators, to run them again later."""
    return (
        is_compiling()
        or torch.jit.is_tracing()
        or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY) is not None
    )


def seed_from(device: Any, generator: Any) -> Any:
    """From `generator`, or else from the device's own, as PyTorch's samplers do."""
    # A generator serves every device of its type, and its own may have no index.
    own = generator is None or generator.device.type == device.type
    source = device if own else generator.device
    # With the keyword, even if it is None, Inductor keeps PyTorch's generator. Its own
    # has only 32 bits of seed on the CPU, so a long run would repeat whole draws.
    return torch.randint(SEED_LIMIT, (), generator=generator, device=source)


def portable_seed(device: Any, generator: Any) -> Any:
    """The same, but from the CPU's generator unless a graph needs the device's."""
    own = generator is not None or device.type in ("cpu", "meta")
    if own or is_tracing() or is_capturing(device):
        return seed_from(device, generator)
    seed, difference = seed_from("cpu", None), _difference_of_seeds(device)
    return seed ^ difference if difference else seed


def _difference_of_seeds(device: Any) -> int:
    """The bits in which the device's seed is not the CPU's, as an int64.

    torch.manual_seed makes it 0. Ranks that seed only their GPUs apart differ in it.
    """
    generators = getattr(getattr(torch, device.type, None), "default_generators", ())
    if not generators:
        return 0
    bits: int = generators[device.index].initial_seed() ^ torch.initial_seed()
    return bits - 2**64 if bits >= 2**63 else bits

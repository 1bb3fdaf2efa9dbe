"""Brings a call's tensors to one device, where some are the CPU's and some a GPU's."""

from typing import Any

import torch


def device_of(*tensors: Any) -> Any:
    """The first that is not the CPU, if there is one."""
    for tensor in tensors:
        if not tensor.is_cpu:
            return tensor.device
    return tensors[0].device


def _is_one_number(tensor: Any) -> bool:
    """Also after a distribution has broadcast it."""
    axes = zip(tensor.shape, tensor.stride(), strict=True)
    return all(size == 1 or (size > 1 and step == 0) for size, step in axes)


def _moved(tensor: Any, device: Any) -> Any:
    if not tensor.is_cpu:
        return tensor
    if tensor.requires_grad or not _is_one_number(tensor):
        return tensor.to(device)
    # A copy would wait for the GPU. In a product the number is a kernel's argument.
    one = torch.ones((), dtype=tensor.dtype, device=device)
    return (one * tensor[(0,) * tensor.dim()]).expand(tensor.shape)


def together(*tensors: Any) -> tuple[Any, ...]:
    """The tensors, with the CPU's among them moved to `device_of` them all."""
    device = device_of(*tensors)
    if device.type == "cpu":
        return tensors
    return tuple(_moved(tensor, device) for tensor in tensors)

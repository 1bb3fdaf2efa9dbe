"""What takes the place of the kernels that repeat their random bits on XPU alone.

These are kernels as _replacements.py describes. PyTorch's other overloads, and such
functions as `randn`, call one of them through the dispatcher.
"""

import math
from typing import Any

import torch
from torch.torch_version import TorchVersion

from ._engine import fill, is_float
from ._replacements import Kernels
from ._seeds import seed_from

# PyTorch draws a complex number as a pair of real ones.
_OF_F64 = torch.float64, torch.complex128


def _draw(out: Any, generator: Any, name: str, **parameters: float) -> Any:
    """Fills a tensor of any strides."""
    parts = torch.view_as_real(out) if out.is_complex() else out
    dense = parts if parts.is_contiguous() else parts.new_empty(parts.shape)
    fill(name, parameters, dense, seed_from(out.device, generator), False)
    if dense is not parts:
        parts.copy_(dense)
    return out


def _bernoulli_(out: Any, p: Any, *, generator: Any = None) -> Any:
    if not is_float(p) or out.is_complex():
        return NotImplemented
    if out.numel() == 0:
        return out
    valid = ((p >= 0) & (p <= 1)).all()
    torch._assert_async(valid, "bernoulli expects every probability to be in [0, 1]")
    # Rounding leaves a small uniform its digits, so f32 serves the least chances too.
    wide = torch.promote_types(p.dtype, torch.float32)
    uniforms = _draw(out.new_empty(out.shape, dtype=wide), generator, "uniform")
    # One number may stay on the CPU, from where a copy would wait.
    chances = p.to(out.device).expand_as(out) if p.dim() else p
    return out.copy_(uniforms < chances)


def _bernoulli_out(p: Any, *, generator: Any = None, out: Any) -> Any:
    return _bernoulli_(out.resize_(p.shape), p, generator=generator)


def _binomial(count: Any, prob: Any, generator: Any = None) -> Any:
    if not is_float(count) or count.dtype != prob.dtype:
        return NotImplemented
    out = count.new_empty(torch.broadcast_shapes(count.shape, prob.shape))
    parameters = {"n": count.floor().clamp(min=0), "p": prob.clamp(0, 1)}
    fill("binomial", parameters, out, seed_from(out.device, generator), False)
    # These are PyTorch's, whatever the other parameter is.
    return torch.where(prob >= 1, count, out).masked_fill_(
        (count <= 0) | (prob <= 0), 0
    )


# Parameters that the engine refuses are errors, or give only 0, NaN or infinity.
def _uniform_(
    out: Any, low: float = 0.0, high: float = 1.0, *, generator: Any = None
) -> Any:
    if out.dtype not in _OF_F64 or not 0 <= high - low < math.inf:
        return NotImplemented
    return _draw(out, generator, "uniform", low=low, high=high)


def _exponential_(out: Any, rate: float = 1.0, *, generator: Any = None) -> Any:
    if out.dtype != torch.float64 or not (rate > 0 and 0 < 1 / rate < math.inf):
        return NotImplemented
    return _draw(out, generator, "exponential", scale=1 / rate)


def _normal_(
    out: Any, mean: float = 0.0, std: float = 1.0, *, generator: Any = None
) -> Any:
    if out.dtype not in _OF_F64 or not (math.isfinite(mean) and 0 <= std < math.inf):
        return NotImplemented
    scale = std / math.sqrt(2) if out.is_complex() else std
    return _draw(out, generator, "normal", loc=mean, scale=scale)


def _is_a_deviation(std: Any) -> bool:
    """For a tensor this waits, as PyTorch's own check does."""
    if not torch.is_tensor(std):
        return bool(std >= 0)
    return not std.is_complex() and bool((std >= 0).all())


def _normal(
    mean: Any, std: Any = 1.0, *, generator: Any = None, out: Any = None
) -> Any:
    """The six overloads in which the mean or the deviation is a tensor."""
    tensors = [value for value in (mean, std) if torch.is_tensor(value)]
    like = tensors[0] if out is None else out
    if like.dtype not in _OF_F64 or not _is_a_deviation(std):
        return NotImplemented
    if not torch.is_tensor(std):
        # Only here does PyTorch broadcast the mean to `out`.
        tensors.append(like)
    size = torch.broadcast_shapes(*(tensor.shape for tensor in tensors))
    samples = _normal_(like.new_empty(size), generator=generator).mul_(std).add_(mean)
    return samples if out is None else out.resize_(size).copy_(samples)


# In Bernoulli's, each work item starts its stream again for each element that it
# takes. The binomial's rejections run past the words that it has reserved.
_OF_ANY_VERSION: Kernels = {
    "bernoulli_.Tensor": _bernoulli_,
    "bernoulli.out": _bernoulli_out,
    "binomial": _binomial,
}
# A call reserves half of the counter that it uses, so the next repeats the other half.
_F64: Kernels = {
    "uniform_": _uniform_,
    "exponential_": _exponential_,
    "normal_": _normal_,
    **{
        f"normal.{arguments}{ending}": _normal
        for arguments in ("Tensor_float", "float_Tensor", "Tensor_Tensor")
        for ending in ("", "_out")
    },
}


def kernels_for(version: str) -> Kernels:
    """2.14 mends the f64 kernels. A build from before its release may not."""
    return _OF_ANY_VERSION | (_F64 if TorchVersion(version) < "2.14" else {})

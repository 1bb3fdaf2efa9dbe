"""Calls the operators' kernels directly, where nothing could tell the difference.

For a small tensor on the CPU, PyTorch's dispatcher takes several times as long to reach
a Python kernel as that takes to run.
"""

import threading
from typing import Any

import torch
from torch.autograd.function import _SingleLevelFunction
from torch.compiler import is_compiling

from .. import _core
from . import _derivatives, _kernels, _operators
from ._autograd import Derivative, in_forward_mode
from ._engine import FLOATS
from ._seeds import SEED_LIMIT, seed_from

_PLAIN_TYPES = torch.Tensor, torch.nn.Parameter
_dispatch_modes = torch._C._len_torch_dispatch_stack
_has_function_mode = torch._C._is_torch_function_mode_enabled
_jit_trace = torch._C._get_tracing_state


def is_plain(*tensors: Any) -> bool:
    """Whether they hold floats on the CPU, and nothing watches their use."""
    if (
        is_compiling()
        or _dispatch_modes()
        or _has_function_mode()
        or _jit_trace()
        or in_forward_mode()
    ):
        return False
    for tensor in tensors:
        if (
            type(tensor) not in _PLAIN_TYPES
            or not tensor.is_cpu
            or tensor.dtype not in FLOATS
            or tensor.is_neg()
            # A batch of gradients has none.
            or not torch._C._has_storage(tensor)
        ):
            return False
    return True


class _Scratch(threading.local):
    def __init__(self) -> None:
        with torch.inference_mode(False):
            self.seed = torch.empty((), dtype=torch.int64, device="cpu")


_scratch = _Scratch()


def plain_seed(generator: Any) -> Any:
    """The number that `seed_from` gives for the CPU, with no new tensor."""
    if generator is None:
        return _scratch.seed.random_(SEED_LIMIT).item()
    return seed_from(_scratch.seed.device, generator).item()


def _by_operators(
    ctx: Any, operator: Any, derivative: Derivative, *tensors: Any
) -> Any:
    """The gradients for what pullback.cc leaves, such as a second derivative."""
    (vector, *saved), (seed, *options) = tensors, ctx.options
    arguments = *saved, torch.tensor(seed, device="cpu"), *options
    x = operator(*arguments)
    return None, *(
        derivative(which, vector, True, x, *arguments) if needed else None
        for which, needed in enumerate(ctx.needs_input_grad[1:])
    )


def _dense_like(tensor: Any) -> Any:
    return torch.empty_like(tensor, memory_format=torch.contiguous_format)


# The options of these two are the seed, `log` and `clamp`. Callers change samples in
# place, so the gradients make them again.
class GammaSample(_SingleLevelFunction):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, options: Any, a: Any, rate: Any) -> Any:
        # As in PyTorch, a fixed concentration may be changed afterwards.
        ctx.save_for_backward(a if a.requires_grad else a.clone(), rate)
        ctx.options = options
        return _kernels.gamma(a, rate, *options)

    @staticmethod
    def backward(ctx: Any, vector: Any) -> Any:
        a, rate = ctx.saved_tensors
        if not torch.is_grad_enabled() and is_plain(vector):
            _, of_a, of_rate = ctx.needs_input_grad
            found = (
                _dense_like(a) if of_a else None,
                _dense_like(a) if of_rate else None,
            )
            threads = torch.get_num_threads()
            if _core.pull_gamma(vector, a, rate, *found, *ctx.options, threads):
                return None, *found
        derivative = _derivatives.of_gamma
        return _by_operators(ctx, _operators.gamma, derivative, vector, a, rate)


class DirichletSample(_SingleLevelFunction):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, options: Any, alpha: Any) -> Any:
        ctx.save_for_backward(alpha)
        ctx.options = options
        return _kernels.dirichlet(alpha, *options)

    @staticmethod
    def backward(ctx: Any, vector: Any) -> Any:
        (alpha,) = ctx.saved_tensors
        if not torch.is_grad_enabled() and is_plain(vector):
            found, threads = _dense_like(alpha), torch.get_num_threads()
            if _core.pull_dirichlet(vector, alpha, found, *ctx.options, threads):
                return None, found
        derivative = _derivatives.of_dirichlet
        return _by_operators(ctx, _operators.dirichlet, derivative, vector, alpha)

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
from ._seeds import SEED_LIMIT, seed_from

_PLAIN_TYPES = torch.Tensor, torch.nn.Parameter
_dispatch_modes = torch._C._len_torch_dispatch_stack
_has_function_mode = torch._C._is_torch_function_mode_enabled
_jit_trace = torch._C._is_tracing


def is_plain(*tensors: Any) -> bool:
    """Whether they hold their values on the CPU, and nothing watches their use."""
    if (
        is_compiling()
        or _dispatch_modes()
        or _has_function_mode()
        or _jit_trace()
        or in_forward_mode()
    ):
        return False
    for tensor in tensors:
        if type(tensor) not in _PLAIN_TYPES or not tensor.is_cpu or tensor.is_neg():
            return False
    return True


class _Scratch(threading.local):
    """A tensor for a seed, and a view that reads it with no call of PyTorch's."""

    def __init__(self) -> None:
        self.view = memoryview(bytearray(8)).cast("q")
        self.seed: Any = None


_scratch = _Scratch()


def plain_seed(generator: Any) -> Any:
    """The number that `seed_from` gives for the CPU, with no new tensor."""
    if generator is not None:
        return seed_from(torch.device("cpu"), generator).item()
    if (seed := _scratch.seed) is None:
        with torch.inference_mode(False):
            seed = _scratch.seed = torch.frombuffer(_scratch.view, dtype=torch.int64)
    seed.random_(SEED_LIMIT)
    return _scratch.view[0]


def _by_operators(
    ctx: Any, operator: Any, derivative: Derivative, *tensors: Any
) -> Any:
    """The gradients for what pullback.cc leaves, such as a second derivative."""
    (vector, *saved), (size, seed, *options) = tensors, ctx.options
    expanded = (tensor.expand(size) for tensor in saved)
    arguments = *expanded, torch.tensor(seed, device="cpu"), *options
    x = operator(*arguments)
    return None, *(
        derivative(which, vector, True, x, *arguments) if needed else None
        for which, needed in enumerate(ctx.needs_input_grad[1:])
    )


def _may_pull(vector: Any) -> bool:
    """Whether pullback.cc may take it."""
    return not torch.is_grad_enabled() and is_plain(vector)


# These two first take the size, the seed, `log` and `clamp`. Callers change samples in
# place, so the gradients make them again. PyTorch sums those of what was broadcast.
class GammaSample(_SingleLevelFunction):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, options: Any, a: Any, rate: Any) -> Any:
        # As in PyTorch, a fixed concentration may be changed afterwards.
        ctx.save_for_backward(a if a.requires_grad else a.clone(), rate)
        size, seed, log, clamp = ctx.options = options
        return _kernels.gamma(a, rate, seed, log, clamp, 0, size)

    @staticmethod
    def backward(ctx: Any, vector: Any) -> Any:
        a, rate = ctx.saved_tensors
        if _may_pull(vector):
            _, seed, log, clamp = ctx.options
            _, of_a, of_rate = ctx.needs_input_grad
            found = _core.pull_gamma(vector, a, rate, of_a, of_rate, seed, log, clamp)
            if found is not None:
                return found
        derivative = _derivatives.of_gamma
        return _by_operators(ctx, _operators.gamma, derivative, vector, a, rate)


class DirichletSample(_SingleLevelFunction):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, options: Any, alpha: Any) -> Any:
        ctx.save_for_backward(alpha)
        size, seed, log, clamp = ctx.options = options
        return _kernels.dirichlet(alpha, seed, log, clamp, 0, size)

    @staticmethod
    def backward(ctx: Any, vector: Any) -> Any:
        (alpha,) = ctx.saved_tensors
        if _may_pull(vector):
            _, seed, log, clamp = ctx.options
            found = _core.pull_dirichlet(vector, alpha, seed, log, clamp)
            if found is not None:
                return found
        derivative = _derivatives.of_dirichlet
        return _by_operators(ctx, _operators.dirichlet, derivative, vector, alpha)

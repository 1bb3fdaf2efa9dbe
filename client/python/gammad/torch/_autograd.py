"""Gives an operator its derivatives, in both modes and under torch.func.

torch.library.register_autograd has no forward mode, and torch.func refuses what it
makes. So these kernels do as PyTorch's own do: each serves one level of
differentiation, and passes the call on to the levels below.
"""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

# derivative(which, vector, transposed, result, *arguments) multiplies a vector by the
# result's Jacobian by argument number `which`, or by its transpose.
Derivative = Callable[..., Any]

_in_a_transform = torch._C._are_functorch_transforms_active
below_autograd = torch._C._AutoDispatchBelowAutograd


def in_forward_mode() -> bool:
    """Whether a tensor may carry a tangent."""
    return bool(forward_ad._current_level >= 0 or _in_a_transform())


def _outer_levels(reverse: bool) -> contextlib.ExitStack:
    """PyTorch turns differentiation off in a Function, but outer transforms need it."""
    stack = contextlib.ExitStack()
    if _in_a_transform():
        stack.enter_context(torch.set_grad_enabled(reverse))
        stack.enter_context(forward_ad._set_fwd_grad_enabled(True))
    return stack


def differentiable(
    compute: Callable[..., Any], derivative: Derivative, sparing: int | None = None
) -> Callable[..., Any]:
    """compute(*arguments), with derivatives. Its tensors come before its options.

    Argument number `sparing` is read by no derivative but its own. Unless that is
    wanted it is not saved, so the caller may go on to change it.
    """

    class Rule:
        @staticmethod
        def forward(ctx: Any, reverse: bool, *arguments: Any) -> Any:
            with _outer_levels(reverse), below_autograd():
                result = compute(*arguments)
            tensors = [value for value in arguments if isinstance(value, torch.Tensor)]
            ctx.options, ctx.reverse = arguments[len(tensors) :], reverse
            ctx.save_for_forward(result, *tensors)
            if sparing is not None and not tensors[sparing].requires_grad:
                tensors[sparing] = None
            ctx.save_for_backward(result, *tensors)
            ctx.set_materialize_grads(False)
            return result

        @staticmethod
        def backward(ctx: Any, outer: Any) -> Sequence[Any]:
            # A checkpoint lets this be read only once.
            saved = ctx.saved_tensors
            return None, *(
                derivative(which, outer, True, *saved, *ctx.options)
                if needed and outer is not None
                else None
                for which, needed in enumerate(ctx.needs_input_grad[1:])
            )

        @staticmethod
        def jvp(ctx: Any, _: None, *tangents: Any) -> Any:
            with _outer_levels(ctx.reverse):
                saved = [torch._unpack_dual(value, 0)[0] for value in ctx.saved_tensors]
                total: Any = sum(
                    derivative(which, tangent, False, *saved, *ctx.options)
                    for which, tangent in enumerate(tangents)
                    if tangent is not None
                )
                return total.to(saved[0].dtype).expand_as(saved[0]).contiguous()

    class GammadOperator(Rule, torch.autograd.Function):  # type: ignore[misc]
        pass

    # A Function would hand its call to torch.func, which has already seen it.
    class GammadOperatorAtOneLevel(Rule, _SingleLevelFunction):  # type: ignore[misc]
        pass

    def kernel(*arguments: Any) -> Any:
        reverse = torch.is_grad_enabled()
        if _in_a_transform():
            with torch._functorch.utils.enable_single_level_autograd_function():
                return GammadOperatorAtOneLevel.apply(reverse, *arguments)
        return GammadOperator.apply(reverse, *arguments)

    return kernel

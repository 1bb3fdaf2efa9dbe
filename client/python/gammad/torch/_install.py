"""Reroutes PyTorch's own samplers to gammad, and back."""

import sys
import warnings
from collections.abc import Callable
from typing import Any

import torch

from .._switch import Installation, Switch, Undo, replace
from . import _overruns, _replacements, _tails, _xpu_replacements
from ._sampling import sample_dirichlet, sample_gamma, sample_poisson
from ._seeds import seed_from


def _gamma_rsample(self: Any, sample_shape: Any = (), generator: Any = None) -> Any:
    return sample_gamma(self, sample_shape, seed_from, generator)


def _dirichlet_rsample(self: Any, sample_shape: Any = (), generator: Any = None) -> Any:
    return sample_dirichlet(self, sample_shape, seed_from, generator)


def _poisson_sample(self: Any, sample_shape: Any = ()) -> Any:
    return sample_poisson(self, sample_shape)


# These save PyTorch's further passes, and give Dirichlet its exact gradient and
# Gamma its tails.
_METHODS = {
    (torch.distributions.Gamma, "rsample"): _gamma_rsample,
    (torch.distributions.Dirichlet, "rsample"): _dirichlet_rsample,
    (torch.distributions.Poisson, "sample"): _poisson_sample,
    (torch.distributions.Gamma, "cdf"): _tails.cdf,
    (torch.distributions.Gamma, "icdf"): _tails.icdf,
}
# By dispatch key. Gamma's serve code that calls the operators itself, and graphs that
# were made earlier.
_KERNELS = {
    "CPU": _replacements.KERNELS,
    "CUDA": _replacements.KERNELS,
    "XPU": {
        **_replacements.KERNELS,
        **_xpu_replacements.kernels_for(torch.__version__),
    },
}
_OVERRUNNING = {"XPU": _overruns.OPERATORS}


def _hide_from_dynamo(function: Callable[..., Any]) -> None:
    """Where a graph breaks at an operator, torch.compile would go on into its kernel.

    torch.compiler.disable does this too, but takes seconds to import the compiler.
    """
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(
        function.__code__, frames._FrameExecStrategy(skip, skip)
    )


def _replace(
    library: Any, name: str, key: str, ours: Callable[..., Any] | None
) -> None:
    """Puts a kernel before PyTorch's, if this build has one for the dispatch key.

    With none of ours, it mends an overrun of PyTorch's.
    """
    operator = f"aten::{name}"
    if not torch._C._dispatch_has_computed_kernel_for_dispatch_key(operator, key):
        return
    theirs = torch.library.get_kernel(operator, key)

    def kernel(keys: Any, *arguments: Any, **keywords: Any) -> Any:
        result = ours(*arguments, **keywords) if ours else NotImplemented
        if result is NotImplemented:
            result = theirs.call_boxed(keys, *arguments, **keywords)
        if not ours:
            _overruns.skip_past(result, (*arguments, *keywords.values()))
        return result

    _hide_from_dynamo(kernel)
    library.impl(name, kernel, key, with_keyset=True, allow_override=True)


def _forget_compiled_code() -> None:
    """torch.compile does not notice that a method has been replaced."""
    if "torch._dynamo" in sys.modules:
        torch._dynamo.reset()


def _turn_on() -> Undo:
    library = torch.library.Library("aten", "IMPL")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered")
        for key, kernels in _KERNELS.items():
            for name, kernel in kernels.items():
                _replace(library, name, key, kernel)
            for name in _OVERRUNNING.get(key, ()):
                _replace(library, name, key, None)
    restore = replace(_METHODS)
    _forget_compiled_code()

    def undo() -> None:
        restore()
        library._destroy()
        _forget_compiled_code()

    return undo


_SWITCH = Switch("gammad.torch", _turn_on)


def install() -> Installation:
    """Makes gammad the sampler of PyTorch's Gamma, Dirichlet and Poisson.

    That covers all that rests on them, such as Beta, StudentT, NegativeBinomial and
    Pyro's distributions. On XPU it also replaces `binomial`, `bernoulli` with a
    tensor of probabilities, and before PyTorch 2.14 the f64 normal, uniform and
    exponential. PyTorch's Gamma gains the `cdf` and `icdf` of ours.

    It acts on this process, and the workers that multiprocessing starts afterwards. A
    second call does nothing. In a `with` statement, it lasts until the block's end.
    """
    return _SWITCH.on()


def uninstall() -> None:
    """Gives PyTorch its own samplers back. Without `install` it does nothing."""
    _SWITCH.off()


def is_installed() -> bool:
    """Whether `install` is in force."""
    return _SWITCH.is_on

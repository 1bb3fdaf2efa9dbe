"""Reroutes PyTorch's own samplers to gammad, and back."""

import multiprocessing
import sys
import threading
import warnings
from typing import Any

import torch

from . import _floors, _operators
from ._sampling import sample_dirichlet, sample_gamma
from ._seeds import seed_from


def _gamma_rsample(self: Any, sample_shape: Any = (), generator: Any = None) -> Any:
    seed = seed_from(self.concentration.device, generator)
    return sample_gamma(self, sample_shape, seed)


def _dirichlet_rsample(self: Any, sample_shape: Any = (), generator: Any = None) -> Any:
    seed = seed_from(self.concentration.device, generator)
    return sample_dirichlet(self, sample_shape, seed)


def _standard_gamma(a: Any, generator: Any = None) -> Any:
    seed = seed_from(a.device, generator)
    return _operators.gamma(a, a.new_ones(()), seed, False, True)


def _sample_dirichlet(alpha: Any, generator: Any = None) -> Any:
    return _operators.dirichlet(alpha, seed_from(alpha.device, generator), False, True)


def _standard_gamma_grad(a: Any, x: Any) -> Any:
    at_the_floor = x <= torch.finfo(x.dtype).tiny
    a = torch.where(at_the_floor, _floors.for_slopes(a, x.dtype), a)
    slope = _operators.gamma_shape_gradient(x, a, a.new_ones(()), False)
    return _floors.held_still(slope, x) if x.dtype == torch.float16 else slope


# These save PyTorch's further passes, and give Dirichlet its exact gradient.
_METHODS = {
    torch.distributions.Gamma: _gamma_rsample,
    torch.distributions.Dirichlet: _dirichlet_rsample,
}
# These serve code that calls the operators itself, and graphs that were made earlier.
_KERNELS = _standard_gamma, _sample_dirichlet, _standard_gamma_grad

_lock = threading.Lock()
_libraries: list[Any] = []
_replaced: dict[Any, Any] = {}


def _forget_compiled_code() -> None:
    """torch.compile does not notice that a method has been replaced."""
    if "torch._dynamo" in sys.modules:
        torch._dynamo.reset()


class _Inheritance:
    """Unpickling it installs gammad, if it was installed when this was pickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        return (_install_in_a_child if _libraries else bool), ()


def _install_in_a_child() -> _Inheritance:
    install()
    return _Inheritance()


def install() -> None:
    """Makes gammad the sampler of PyTorch's Gamma and Dirichlet, in this process.

    That covers all that rests on them, such as Beta, Chi2, StudentT and Pyro's
    distributions, and the workers that multiprocessing starts afterwards. A second call
    does nothing.
    """
    with _lock:
        if _libraries:
            return
        library = torch.library.Library("aten", "IMPL")
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "(?s).*Overriding a previously registered"
            )
            for kernel in _KERNELS:
                for key in "CPU", "CUDA", "XPU":
                    library.impl(kernel.__name__, kernel, key)
        _libraries.append(library)
        for owner, method in _METHODS.items():
            _replaced[owner], owner.rsample = owner.rsample, method
        # A new Process copies these settings, and pickles them unless it is forked.
        process: Any = multiprocessing.current_process()
        process._config[__name__] = _Inheritance()
        _forget_compiled_code()


def uninstall() -> None:
    """Gives PyTorch its own samplers back. Without `install` it does nothing."""
    with _lock:
        if not _libraries:
            return
        for owner, method in _replaced.items():
            owner.rsample = method
        _libraries.pop()._destroy()
        _forget_compiled_code()

"""The derivatives of gamma's tails and quantiles. Each is a Derivative of _autograd.py.

They are in f64, and made of operators that can be differentiated again.
"""

import math
from typing import Any

import torch

from .._tail_slopes import TailSlopes

_OPERATORS = torch.ops.gammad


def _shape_gradient(x: Any, a: Any, log: bool) -> Any:
    return _OPERATORS.gamma_shape_gradient(x, a, x.new_ones(()), log)


_SLOPES = TailSlopes(
    torch.where,
    torch.exp,
    torch.log,
    torch.log1p,
    torch.xlogy,
    torch.lgamma,
    torch.detach,
    _shape_gradient,
)


def _density(x: Any, a: Any, rate: Any) -> Any:
    return _SLOPES.density(x.double(), a.double(), rate.double())


def of_gamma_cdf(
    which: int, vector: Any, transposed: bool, p: Any, x: Any, a: Any, rate: Any
) -> Any:
    if which == 0:
        return vector * _density(x, a, rate)
    # At either end of the support the CDF does not depend on the parameters.
    at_an_end = (x <= 0) | (x == math.inf)
    x = x.double().masked_fill(at_an_end, 1)
    if which == 1:
        move = -_OPERATORS.gamma_shape_gradient(x, a, rate, False)
        return vector * (_density(x, a, rate) * move).masked_fill(at_an_end, 0)
    return vector * _density(rate, a, x).masked_fill(at_an_end, 0)


def of_gamma_quantile(
    which: int, vector: Any, transposed: bool, x: Any, p: Any, a: Any, rate: Any
) -> Any:
    if which == 0:
        return vector / _density(x, a, rate)
    if which == 1:
        return vector * _OPERATORS.gamma_shape_gradient(x, a, rate, False)
    return -vector * x / rate


def of_tail(which: int, vector: Any, transposed: bool, *saved: Any) -> Any:
    return vector * _SLOPES.of_tail(which, *saved)


def of_tail_quantile(which: int, vector: Any, transposed: bool, *saved: Any) -> Any:
    return vector * _SLOPES.of_quantile(which, *saved)

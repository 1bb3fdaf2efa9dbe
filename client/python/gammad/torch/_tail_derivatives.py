"""The derivatives of gamma's tails and quantiles. Each is a Derivative of _autograd.py.

They are in f64, and made of operators that can be differentiated again.
"""

import math
from typing import Any

import torch

_OPERATORS = torch.ops.gammad


def _log_density(z: Any, a: Any) -> Any:
    """At scale 1, for a finite z."""
    plain = torch.xlogy(a - 1, z) - z - torch.lgamma(a)
    # At a large shape those terms cancel, so there it takes Stirling's series.
    large = (a > 1000) & (z > a / 2)
    n = a.clamp(min=1000)
    excess = torch.where(large, (z - n) / n, 0)
    stirling = (
        (n - 1) * excess.log1p()
        - n * excess
        - (2 * math.pi * n).log() / 2
        - (1 / 12 - 1 / (360 * n * n)) / n
    )
    return torch.where(large, stirling, plain)


def _density(x: Any, a: Any, rate: Any) -> Any:
    a, rate = a.double(), rate.double()
    z = x.double() * rate
    none = (z == math.inf) | (z < 0) | (a == math.inf)
    z, a = torch.where(none, 1, z), torch.where(none, 1, a)
    return (_log_density(z, a).exp() * rate).masked_fill(none, 0)


def _pull(z: Any, a: Any, upper: Any, log_tail: Any) -> Any:
    """z times the density, over the tail whose log is given if one is."""
    log_pull = _log_density(z, a) + z.log()
    if log_tail is None:
        return log_pull.exp()
    # Far out the two logs cancel. There four levels of each tail's continued fraction
    # give every digit.
    far = log_tail < -1e4
    above = torch.where(far & upper, z - a, 1e4 + a)
    below = torch.where(far & ~upper, a - z, 1e4 + z)
    rest_above = rest_below = 0
    for k in 4, 3, 2, 1:
        rest_above = k * (a - k) / (above + (2 * k + 1) + rest_above)
        rest_below = k * z / (below + k + rest_below)
    fraction = torch.where(upper, above + 1 + rest_above, below + rest_below)
    return torch.where(far, fraction, torch.where(far, 0, log_pull - log_tail).exp())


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


def of_tail(
    which: int,
    vector: Any,
    transposed: bool,
    p: Any,
    x: Any,
    a: Any,
    scale: Any,
    upper: Any,
    log: bool,
) -> Any:
    upper, z = upper != 0, x / scale
    vector = torch.where(upper, -vector, vector)
    at_an_end = (z <= 0) | (z == math.inf) | (a == math.inf)
    z, shape = torch.where(at_an_end, 1, z), torch.where(at_an_end, 1, a)
    pull = _pull(z, shape, upper, torch.where(at_an_end, 0, p) if log else None)
    if which == 0:
        # At an end, a tail is 0 or 1. The log of 0 is taken to stay as it is.
        at_the_end = _density(x, a, 1 / scale).detach().masked_fill(p == -math.inf, 0)
        return vector * torch.where(at_an_end, at_the_end, pull / (z * scale))
    if which == 1:
        move = _OPERATORS.gamma_shape_gradient(z.log(), shape, z.new_ones(()), True)
    else:
        move = 1 / scale
    return vector * torch.where(at_an_end, 0, -pull * move)


def of_tail_quantile(
    which: int,
    vector: Any,
    transposed: bool,
    x: Any,
    p: Any,
    a: Any,
    scale: Any,
    upper: Any,
    log: bool,
) -> Any:
    if which == 1:
        return vector * _OPERATORS.gamma_shape_gradient(x, a, 1 / scale, False)
    if which == 2:
        return vector * x / scale
    upper, z = upper != 0, x / scale
    at_an_end = (z == 0) | (z == math.inf)
    z = torch.where(at_an_end, 1, z)
    slope = z * scale / _pull(z, a, upper, p if log else None)
    at_the_end = (p.exp() if log else 1) / _density(x, a, 1 / scale)
    if log:
        # There a tail of 0 belongs to a quantile that has stopped moving, or has none.
        at_the_end = torch.where(p.exp() == 0, x, at_the_end)
    slope = torch.where(at_an_end, at_the_end.detach(), slope)
    return torch.where(upper, -vector, vector) * slope

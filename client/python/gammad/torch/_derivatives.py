"""The operators' derivatives. Each is a Derivative, as _autograd.py describes.

A sample's are implicit: it moves with its parameters so that its CDF stays the same.
"""

import math
from typing import Any

import torch

from ._autograd import in_forward_mode

_OPERATORS = torch.ops.gammad


def _density(x: Any, a: Any, rate: Any) -> Any:
    """Gamma's, in f64, from operators that can be differentiated again."""
    a, rate = a.double(), rate.double()
    z = x.double() * rate
    far = z == math.inf
    z = torch.where(far, torch.ones_like(z), z)
    plain = torch.xlogy(a - 1, z) - z - torch.lgamma(a)
    # At a large shape those terms cancel, so there it takes Stirling's series.
    large = (a > 1000) & (z > a / 2)
    n = a.clamp(min=1000)
    excess = torch.where(large, (z - n) / n, torch.zeros_like(plain))
    stirling = (
        (n - 1) * excess.log1p()
        - n * excess
        - (2 * math.pi * n).log() / 2
        - (1 / 12 - 1 / (360 * n * n)) / n
    )
    return (torch.where(large, stirling, plain).exp() * rate).masked_fill(far, 0)


def of_gamma(
    which: int,
    vector: Any,
    transposed: bool,
    x: Any,
    a: Any,
    rate: Any,
    seed: Any,
    log: bool,
    clamp: bool,
) -> Any:
    if which == 1:
        return -(vector if log else vector * x) / rate
    slope = _OPERATORS.gamma_shape_gradient(x.detach(), a, rate.detach(), log)
    if not log and (torch.is_grad_enabled() or in_forward_mode()):
        # A factor of exactly 1, which gives the slope its derivatives by the rate.
        slope = slope * (rate.detach() / rate)
    return vector * slope


def of_dirichlet(
    which: int,
    vector: Any,
    transposed: bool,
    x: Any,
    alpha: Any,
    seed: Any,
    log: bool,
    clamp: bool,
) -> Any:
    # The row again, as logs that neither underflow nor round to 0.
    alpha = alpha.double()
    logs = _OPERATORS.dirichlet(alpha, seed, True, False)
    # A row is independent of the sum of its gammas, so a new sum gives gammas with
    # the right law. The two distributions share no random bit.
    one = alpha.new_ones(())
    total = _OPERATORS.gamma(alpha.sum(-1, True), one, seed, True, False)
    gammas = logs + total
    if clamp and not log:
        # A component that was raised to the floor moves as a gamma there does.
        floor = math.log(torch.finfo(x.dtype).tiny)
        gammas = gammas.masked_fill(logs < floor, floor)
        logs = logs.clamp(min=floor)
    slopes = _OPERATORS.gamma_shape_gradient(gammas, alpha, one, True)
    slopes = slopes.clamp(max=torch.finfo(torch.float64).max)

    # d log x[k] / d alpha[j] is ([k == j] - x[j]) slopes[j].
    shares, rest, top = logs.exp(), -logs.expm1(), logs > -0.5

    def sum_of_others(terms: Any) -> Any:
        # To subtract the largest share's term would cancel.
        lesser = terms.masked_fill(top, 0).sum(-1, True)
        return torch.where(top, lesser, terms.sum(-1, True) - terms)

    if transposed:
        weights = vector.double() if log else vector * shares
        return slopes * (weights * rest - shares * sum_of_others(weights))
    moves = vector * slopes
    by_log = moves * rest - sum_of_others(moves * shares)
    return by_log if log else by_log * shares


def of_gamma_cdf(
    which: int, vector: Any, transposed: bool, p: Any, x: Any, a: Any, rate: Any
) -> Any:
    if which == 0:
        return vector * _density(x, a, rate)
    # At either end of the support the CDF does not depend on the parameters.
    at_an_end = (x == 0) | (x == math.inf)
    x = x.double().masked_fill(at_an_end, 1)
    if which == 1:
        move = -_OPERATORS.gamma_shape_gradient(x, a, rate, False)
    else:
        move = x / rate
    return vector * (_density(x, a, rate) * move).masked_fill(at_an_end, 0)


def of_gamma_quantile(
    which: int, vector: Any, transposed: bool, x: Any, p: Any, a: Any, rate: Any
) -> Any:
    if which == 0:
        return vector / _density(x, a, rate)
    if which == 1:
        return vector * _OPERATORS.gamma_shape_gradient(x, a, rate, False)
    return -vector * x / rate


def of_gamma_shape_gradient(*_: Any) -> Any:
    raise NotImplementedError(
        "a derivative by a concentration has no derivative of its own, as in PyTorch"
    )

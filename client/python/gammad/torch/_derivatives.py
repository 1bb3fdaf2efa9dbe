"""The samplers' derivatives. Each is a Derivative, as _autograd.py describes.

A sample's are implicit: it moves with its parameters so that its CDF stays the same.
"""

import math
from typing import Any

import torch

from . import _floors
from ._autograd import in_forward_mode

_OPERATORS = torch.ops.gammad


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
    same: int = 0,
) -> Any:
    if x.dtype == torch.float16:
        if clamp and not log:
            vector = _floors.held_still(vector, x)
        # The slope may be too large for an f16 where its product is not.
        x = x.float()
    if which == 1:
        return -(vector if log else vector * x) / rate
    if clamp and not log:
        a = _floors.for_slopes(a, a.dtype)
    slope = _OPERATORS.gamma_shape_gradient(x.detach(), a, rate.detach(), log)
    again = torch.is_grad_enabled() or in_forward_mode()
    if again and not log and rate.is_floating_point():
        # A factor of exactly 1, which gives the slope its derivatives by the rate.
        limits = torch.finfo(rate.dtype)
        finite = rate.clamp(limits.tiny * limits.eps, limits.max)
        slope = slope * (finite.detach() / finite)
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
    same: int = 0,
) -> Any:
    # The row again, as logs that neither underflow nor round to 0.
    alpha = alpha.double()
    logs = _OPERATORS.dirichlet(alpha, seed, True, False, same)
    if clamped := clamp and not log:
        alpha = _floors.for_slopes(alpha, x.dtype)
    # A row is independent of the sum of its gammas, so a new sum gives gammas with
    # the right law. The two distributions share no random bit.
    one = alpha.new_ones(())
    total = _OPERATORS.gamma(alpha.sum(-1, True), one, seed, True, False, same)
    gammas = logs + total
    if clamped:
        # A component that was raised to the floor moves as a gamma there does.
        if x.dtype == torch.float16:
            floor = _floors.of_f16_shares(alpha)
            floor = _floors.held_still(floor, floor).double().log()
        else:
            floor = math.log(torch.finfo(x.dtype).tiny)
        gammas = torch.where(logs < floor, floor, gammas)
        logs = logs.clamp(min=floor)
    slopes = _OPERATORS.gamma_shape_gradient(gammas, alpha, one, True)
    slopes = slopes.clamp(max=torch.finfo(torch.float64).max)

    # d log x[k] / d alpha[j] is ([k == j] - x[j]) slopes[j].
    shares, rest, top = logs.exp(), -logs.expm1(), logs > -0.5

    def sum_of_others(terms: Any) -> Any:
        # To subtract the largest share's term would cancel.
        lesser = terms.masked_fill(top, 0).sum(-1, True)
        return torch.where(top, lesser, terms.sum(-1, True) - terms)

    holds = clamped and x.dtype == torch.float16
    if transposed:
        vector = _floors.held_still(vector, x) if holds else vector
        weights = vector.double() if log else vector * shares
        return slopes * (weights * rest - shares * sum_of_others(weights))
    moves = vector * slopes
    by_log = moves * rest - sum_of_others(moves * shares)
    moves = by_log if log else by_log * shares
    return _floors.held_still(moves, x) if holds else moves


def of_gamma_shape_gradient(*_: Any) -> Any:
    raise NotImplementedError(
        "a derivative by a concentration has no derivative of its own, as in PyTorch"
    )

"""What the operators compute: the engine's values, their limits and the clamp.

PyTorch answers for a parameter of 0 or infinity, which the engine refuses. On the CPU
the engine is tried first. A GPU cannot say that it refused without a wait, so there the
limits are always provided for.
"""

import math
from typing import Any

import torch

from . import _floors
from ._engine import FLOATS, evaluate, fill, result_for, try_on_cpu

_LIMITS = {dtype: torch.finfo(dtype) for dtype in FLOATS}
_HALF = torch.float16
_F64 = torch.finfo(torch.float64)
# It brings a subnormal f64 rate, whose reciprocal overflows, among the normal numbers.
_LIFT = 2.0**64


def _distinct(tensor: Any, out: Any) -> Any:
    """On out's device and with no rounding, but without what broadcasting repeats."""
    index = tuple(slice(None if step else 1) for step in tensor.stride())
    dtype = out.dtype if tensor.is_floating_point() else torch.float64
    return tensor[index].to(out.device, dtype)


def _lifts(rate: Any) -> Any:
    return torch.where(rate < _F64.tiny, _LIFT, 1.0).double()


def _may_be_small(out: Any) -> bool:
    """Whether an f16 sample may need its floor, which takes longer to work out."""
    if not out.is_cpu or out.numel() == 0:
        return True
    return not out.min().item() >= torch.finfo(out.dtype).tiny


def _gamma_with_limits(
    a: Any, rate: Any, out: Any, seed: Any, log: bool, floor: float | None, same: int
) -> None:
    a, rate = _distinct(a, out), _distinct(rate, out)
    # The mean's root is NaN for a negative parameter, and hardly ever overflows.
    root = a.sqrt() / rate.sqrt()
    none, endless = root == 0, root == math.inf
    # These stand-ins make the engine give 0, or overflow.
    a = torch.where(endless, torch.finfo(a.dtype).max, torch.where(none, 0, a))
    rate = torch.where(none | endless | (rate == 0), torch.finfo(rate.dtype).tiny, rate)
    if out.is_cpu and out.dtype == torch.float64:
        lifts = _lifts(rate)
        fill("gamma", {"shape": a, "rate": rate * lifts}, out, seed, log, same=same)
        out = out.add_(lifts.log()) if log else out.mul_(lifts).clamp_(min=floor or 0)
    else:
        fill("gamma", {"shape": a, "rate": rate}, out, seed, log, floor, same=same)
    if log:
        out.masked_fill_(endless, math.inf)


def gamma(
    a: Any,
    rate: Any,
    seed: Any,
    log: bool,
    clamp: bool,
    same: int = 0,
    size: Any = None,
) -> Any:
    clamp = clamp and not log
    out = try_on_cpu(
        "gamma", a, {"shape": a, "rate": rate}, seed, log, size, clamp, same
    )
    if out is None:
        out = result_for(a, rate, size=size)
        floor = _LIMITS[out.dtype].tiny if clamp and out.dtype is not _HALF else None
        _gamma_with_limits(a, rate, out, seed, log, floor, same)
    if clamp and out.dtype is _HALF and _may_be_small(out):
        out.clamp_(min=_floors.of_f16_gammas(_distinct(a, out), _distinct(rate, out)))
    return out


def dirichlet(
    alpha: Any, seed: Any, log: bool, clamp: bool, same: int = 0, size: Any = None
) -> Any:
    rows = size and size[:-1]
    out = try_on_cpu("dirichlet", alpha, {"alpha": alpha}, seed, log, rows, same=same)
    if out is None:
        out = result_for(alpha, size=size)
        # Some GPUs have no f64.
        wide = torch.promote_types(out.dtype, torch.float32)
        finite = _distinct(alpha, out).to(wide).clamp(max=torch.finfo(wide).max)
        # Equal concentrations that go to 0 give each vertex the same chance.
        finite = torch.where(finite.any(-1, True), finite, torch.finfo(wide).tiny)
        fill("dirichlet", {"alpha": finite.expand_as(alpha)}, out, seed, log, same=same)
    if clamp and not log:
        # PyTorch's limits. The upper one keeps a beta's log(1 - x) finite.
        limits = _LIMITS[out.dtype]
        narrow = out.dtype is _HALF
        out.clamp_(None if narrow else limits.tiny, 1 - limits.eps / 2)
        if narrow and _may_be_small(out):
            rows = _distinct(alpha, out)
            rows = rows.expand(*rows.shape[:-1], out.shape[-1])
            out.clamp_(min=_floors.of_f16_shares(rows))
    return out


def poisson(rate: Any, seed: Any, size: Any = None) -> Any:
    out = try_on_cpu("poisson", rate, {"lam": rate}, seed, False, size)
    if out is not None:
        return out
    out = result_for(rate, size=size)
    rate = _distinct(rate, out)
    if out.is_cpu and not (rate >= 0).all():
        raise RuntimeError("invalid Poisson rate, expected rate to be non-negative")
    fill("poisson", {"lam": rate}, out, seed, False)
    return out.masked_fill_(rate == math.inf, math.inf)


def gamma_cdf(x: Any, a: Any, rate: Any) -> Any:
    out = try_on_cpu("gamma_cdf", x, {"x": x, "shape": a, "rate": rate}, None, False)
    if out is not None:
        return out
    out = result_for(x, a, rate)
    a, rate = _distinct(a, out), _distinct(rate, out)
    limits = torch.finfo(a.dtype)
    refused = (rate == math.inf) | ((rate >= 0) & (rate <= _F64.tiny))
    arguments = {
        "x": torch.where(refused, x * rate, x),
        "shape": torch.where(a == 0, limits.tiny * limits.eps, a),
        "rate": torch.where(refused, 1, rate),
    }
    return evaluate("gamma_cdf", arguments, out)


def gamma_quantile(p: Any, a: Any, rate: Any) -> Any:
    arguments = {"p": p, "shape": a, "rate": rate}
    return evaluate("gamma_quantile", arguments, result_for(p, a, rate))


def gamma_shape_gradient(x: Any, a: Any, rate: Any, log: bool) -> Any:
    name = "gamma_shape_gradient"
    out = try_on_cpu(name, x, {"x": x, "shape": a, "rate": rate}, None, log)
    if out is not None:
        return out
    out = result_for(x, a, rate)
    a, rate = _distinct(a, out), _distinct(rate, out)
    if out.is_cpu and out.dtype == torch.float64:
        lifts = _lifts(rate)
        x = x - lifts.log() if log else x / lifts
        evaluate(name, {"x": x, "shape": a, "rate": rate * lifts}, out, log)
        out = out if log else out.mul_(lifts)
    else:
        evaluate(name, {"x": x, "shape": a, "rate": rate}, out, log)
    # A sample that is stuck at 0 does not move, and a huge one moves as the mean does.
    none, endless = (a == 0) | (rate == math.inf), (a == math.inf) | (rate == 0)
    if log:
        return out.masked_fill_(none | endless, 0)
    limits = torch.where(none, 0, rate.reciprocal()).to(out.dtype)
    return torch.where(none | endless, limits, out, out=out)


def tail(x: Any, a: Any, scale: Any, upper: Any, log: bool) -> Any:
    arguments = {"x": x, "shape": a, "scale": scale, "upper": upper}
    return evaluate("gamma_cdf", arguments, result_for(*arguments.values()), log)


def tail_quantile(p: Any, a: Any, scale: Any, upper: Any, log: bool) -> Any:
    arguments = {"p": p, "shape": a, "scale": scale, "upper": upper}
    return evaluate("gamma_quantile", arguments, result_for(*arguments.values()), log)

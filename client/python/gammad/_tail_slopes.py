"""The derivatives of gamma's tails and quantiles, for any framework's f64 arrays.

They are made of operations that can be differentiated again. `which` is 0 for the
derivative by x or p, 1 for that by the shape, and 2 for that by the scale.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_Function = Callable[..., Any]


@dataclass(frozen=True)
class TailSlopes:
    """Its fields are the framework's functions."""

    where: _Function
    exp: _Function
    log: _Function
    log1p: _Function
    xlogy: _Function
    lgamma: _Function
    detach: _Function
    # shape_gradient(x, a, log) is how a sample of scale 1 moves with its shape.
    shape_gradient: _Function

    def _log_density(self, z: Any, a: Any) -> Any:
        """At scale 1, for a finite z."""
        plain = self.xlogy(a - 1, z) - z - self.lgamma(a)
        # At a large shape those terms cancel, so there it takes Stirling's series.
        large = (a > 1000) & (z > a / 2)
        n = self.where(large, a, 1000)
        excess = self.where(large, (z - n) / n, 0)
        stirling = (
            (n - 1) * self.log1p(excess)
            - n * excess
            - self.log(2 * math.pi * n) / 2
            - (1 / 12 - 1 / (360 * n * n)) / n
        )
        return self.where(large, stirling, plain)

    def density(self, x: Any, a: Any, rate: Any) -> Any:
        z = x * rate
        none = (z == math.inf) | (z < 0) | (a == math.inf)
        z, a = self.where(none, 1, z), self.where(none, 1, a)
        return self.where(none, 0, self.exp(self._log_density(z, a)) * rate)

    def _pull(self, z: Any, a: Any, upper: Any, log_tail: Any) -> Any:
        """z times the density, over the tail whose log is given if one is."""
        where = self.where
        log_pull = self._log_density(z, a) + self.log(z)
        if log_tail is None:
            return self.exp(log_pull)
        # Far out the two logs cancel. There four levels of each tail's continued
        # fraction give every digit.
        far = log_tail < -1e4
        above = where(far & upper, z - a, 1e4 + a)
        below = where(far & ~upper, a - z, 1e4 + z)
        rest_above = rest_below = 0
        for k in 4, 3, 2, 1:
            rest_above = k * (a - k) / (above + (2 * k + 1) + rest_above)
            rest_below = k * z / (below + k + rest_below)
        fraction = where(upper, above + 1 + rest_above, below + rest_below)
        return where(far, fraction, self.exp(where(far, 0, log_pull - log_tail)))

    def _density_at_an_end(self, x: Any, a: Any, scale: Any) -> Any:
        return self.density(self.detach(x), self.detach(a), 1 / self.detach(scale))

    def of_tail(
        self, which: int, p: Any, x: Any, a: Any, scale: Any, upper: Any, log: bool
    ) -> Any:
        where, upper, z = self.where, upper != 0, x / scale
        at_an_end = (z <= 0) | (z == math.inf) | (a == math.inf)
        z = where(at_an_end, 1, x) / scale
        shape = where(at_an_end, 1, a)
        pull = self._pull(z, shape, upper, where(at_an_end, 0, p) if log else None)
        if which == 0:
            # At an end, a tail is 0 or 1. The log of 0 is taken to stay as it is.
            at_the_end = where(p == -math.inf, 0, self._density_at_an_end(x, a, scale))
            slope = where(at_an_end, at_the_end, pull / (z * scale))
        elif which == 1:
            move = self.shape_gradient(self.log(z), shape, True)
            slope = where(at_an_end, 0, -pull * move)
        else:
            slope = where(at_an_end, 0, -pull / scale)
        return where(upper, -slope, slope)

    def of_quantile(
        self, which: int, x: Any, p: Any, a: Any, scale: Any, upper: Any, log: bool
    ) -> Any:
        where, upper, z = self.where, upper != 0, x / scale
        if which == 1:
            return scale * self.shape_gradient(z, a, False)
        if which == 2:
            return z
        at_an_end = (z == 0) | (z == math.inf)
        z = where(at_an_end, 1, x) / scale
        slope = z * scale / self._pull(z, a, upper, p if log else None)
        at_the_end = 1 / self._density_at_an_end(x, a, scale)
        if log:
            # There a tail of 0 belongs to a quantile that has stopped moving, or has
            # none.
            tail = self.exp(self.detach(p))
            at_the_end = where(tail == 0, self.detach(x), tail * at_the_end)
        slope = where(at_an_end, at_the_end, slope)
        return where(upper, -slope, slope)

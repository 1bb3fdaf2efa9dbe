"""Judges samples from any source, with no daemon."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import (
    has_counts,
    has_rows,
    is_bfloat16,
    names_of,
    numbers,
    take_parameters,
    widen_bfloat16,
)
from ._summaries import density


@dataclass(frozen=True)
class Finding:
    cause: str  # Such as "repeated_output".
    message: str


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    p_value: float
    detail: str


@dataclass(frozen=True, eq=False)
class AuditReport:
    """True if the samples passed. Printing it gives the findings."""

    verdict: str  # "passed", "failed", "too small" or "too coarse".
    findings: list[Finding]
    checks: list[Check] = field(repr=False)
    count: int
    distinct: int | None
    period: int | None
    fitted_shape: float | None
    fitted_rate: float | None
    shape: float  # This and the scale are NaN unless the distribution is gamma.
    scale: float
    # The middle value of each thousandth of the sample.
    quantiles: NDArray[np.float64] = field(repr=False)
    # Such as "5 decimals", if the values were rounded when they were saved as text.
    saved_with: str | None = None
    distribution: str = "gamma"
    parameters: dict[str, Any] = field(default_factory=dict, repr=False)
    # Of whole rows, the one that the checks and the quantiles are of. If every
    # component was judged, it is the first to fail, or else to pass.
    component: int | None = None
    every_component: bool = False
    dtype: str = "f64"  # What the values were judged as.

    @property
    def passed(self) -> bool:
        return self.verdict == "passed"

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        part = "" if self.component is None else f", for component {self.component}"
        part = ", for every component" if self.every_component else part
        return "\n".join(f.message for f in self.findings) or f"Passed{part}."

    def plot(self, axes: Any = None) -> Any:
        """Draws the histogram and the quantiles against the exact distribution.

        It needs matplotlib, and returns the two axes. Below shape 1 it shows logs.
        """
        if self.quantiles.size == 0:
            raise ValueError("the sample is too small to plot")
        if axes is None:
            from matplotlib import pyplot

            _, axes = pyplot.subplots(1, 2, figsize=(10, 4), constrained_layout=True)
        log = self.shape < 1
        name = "log x" if log else "x"
        with np.errstate(divide="ignore"):
            found = np.log(self.quantiles) if log else self.quantiles
        gamma = self.distribution == "gamma"
        of_gamma = {"shape": self.shape, "scale": self.scale}
        parameters = of_gamma if gamma else self.parameters
        finite = np.isfinite(found)
        halves = found[finite] / 2
        # Each of the 30 bins needs a width, and a height that an f64 can hold.
        least = max(1e-300, 32 * np.spacing(np.abs(halves).max(initial=0)))
        if not finite.any() or not least < np.ptp(halves) < 8e307:
            raise ValueError(
                "the values are all equal, or too close or too far apart to plot"
            )
        options = {"log": log, "component": self.component, "dtype": "f64", "size": 1}
        request = _core.summary_request(self.distribution, parameters, options, False)
        exact = np.array(_core.exact_quantiles(request, found.size))

        counts, edges = np.histogram(found[finite], 30)
        shares = np.diff(np.interp(edges, found[finite], np.flatnonzero(finite)))
        heights = (shares if gamma else counts) / np.diff(edges)
        axes[0].stairs(
            heights / found.size, edges, fill=True, alpha=0.5, label="sample"
        )
        if gamma:
            curve = density(self.shape, self.scale, log, exact)
            axes[0].plot(exact, curve, label="exact density")
        else:
            shares = np.histogram(exact, edges)[0] / exact.size
            axes[0].stairs(shares / np.diff(edges), edges, label="exact")
        axes[0].set(xlabel=name, ylabel="density", title=f"{self.count:,} values")
        axes[0].legend()
        axes[1].plot(exact[finite], found[finite], ".", label="sample")
        axes[1].plot(exact, exact, label="exact")
        axes[1].set(xlabel=f"exact quantile of {name}", ylabel="sample quantile")
        axes[1].set(title=self.verdict)
        axes[1].legend()
        return axes


def _has_masked(samples: Any) -> bool:
    """Also in a list of arrays, whose masks NumPy would drop."""
    if not isinstance(samples, list | tuple):
        return bool(np.ma.is_masked(samples))
    return any(_has_masked(item) for item in samples if type(item) is not float)


def audit(
    samples: ArrayLike,
    shape: float | None = None,
    *,
    scale: float | None = None,
    rate: float | None = None,
    dtype: DTypeLike | None = None,
    distribution: str = "gamma",
    component: int | None = None,
    **others: Any,
) -> AuditReport:
    """Whether an array or a tensor holds independent draws of this distribution.

    Values are taken in C order. `dtype` is the type that they were rounded to, if that
    is not the array's own. With "bfloat16", a uint16 array holds their bits. Values
    that were loaded from text are judged at the digits that they were saved with.

    For another `distribution`, give its parameters by name. Of whole rows it judges
    every component, or the one that `component` names.
    """
    if _has_masked(samples):
        raise ValueError("samples has masked elements; leave them out, or fill them in")
    given: Any = samples if hasattr(samples, "dtype") else np.asarray(samples)
    own = str(getattr(given.dtype, "name", given.dtype)).removeprefix("torch.")
    own, guess_dtype = own.lower(), dtype is None
    if own == "uint16" and dtype is None and not has_counts(distribution):
        raise ValueError(
            'samples is uint16; for the bits of bf16, add dtype="bfloat16"'
        )
    if is_bfloat16(given.dtype if dtype is None else dtype):
        dtype = "bfloat16"
        if own == "uint16":
            given = widen_bfloat16(np.asarray(given))
    elif dtype is None:
        dtype = own if own in ("float32", "float16") else "float64"
    parameters = take_parameters(
        distribution, others, shape=shape, scale=scale, rate=rate
    )
    for name in others:
        _core.refuse_keyword(name)
    named = component is not None
    if has_rows(distribution) and not named:
        component = 0
    options = {"dtype": dtype, "component": component, "size": 1}
    request = _core.summary_request(distribution, parameters, options, False)
    on_host = given.cpu() if hasattr(given, "detach") else given
    values = numbers("samples", on_host)
    rows = has_rows(distribution) and values.ndim > 1
    width = len(parameters[names_of(distribution)[0]]) if rows else 0
    if rows and values.shape[-1] != width:
        raise ValueError(
            f"samples is {values.shape}; its rows must have {width} values"
        )
    (
        verdict,
        findings,
        checks,
        count,
        distinct,
        period,
        fit,
        unit,
        quantiles,
        saved_with,
        judged_as,
        component,
        every_component,
    ) = _core.audit(
        np.require(values.ravel(), requirements="A"),
        request,
        guess_dtype and own in ("float64", "int64"),
        rows,
        named,
    )
    return AuditReport(
        verdict,
        [Finding(*row) for row in findings],
        [Check(*row) for row in checks],
        count,
        distinct if checks else None,
        period,
        fit[0] if fit else None,
        1 / fit[1] if fit else None,
        float(parameters["shape"]) if distribution == "gamma" else math.nan,
        unit,
        np.array(quantiles),
        saved_with or None,
        distribution,
        parameters,
        component,
        every_component,
        judged_as,
    )

"""Times the other distributions and the tails beside their peers in Python.

Run it with build/python on PYTHONPATH. It takes what it finds of SciPy, PyTorch and
CuPy. An argument sets how many samples the quantiles are of (default: 1e10).
"""

import importlib
import importlib.util
import sys
import timeit
from functools import partial
from typing import Any

import gammad
import numpy as np
from gammad import special
from in_process import report, seconds

SIZE = 1 << 16
CASES: list[tuple[str, tuple[Any, ...]]] = [
    ("exponential", ()),
    ("chisquare", (5.0,)),
    ("beta", (2.5, 1.5)),
    ("beta", (0.5, 0.3)),
    ("dirichlet", (np.full(4, 1.5),)),
    ("dirichlet", (np.full(128, 0.3),)),
    ("standard_t", (5.0,)),
    ("f", (5.0, 9.0)),
    ("normal", ()),
    ("uniform", ()),
    ("poisson", (3.0,)),
    ("poisson", (30.0,)),
    ("negative_binomial", (20.0, 0.4)),
    ("binomial", (10, 0.3)),
    ("binomial", (100, 0.3)),
    ("binomial", (10**6, 0.7)),
    ("multinomial", (20, np.full(4, 0.25))),
    ("multinomial", (10_000, np.full(128, 1 / 128))),
    ("noncentral_chisquare", (5.0, 40.0)),
    ("noncentral_chisquare", (0.7, 2.0)),
]


def optional(name: str) -> Any:
    if importlib.util.find_spec(name.partition(".")[0]):
        return importlib.import_module(name)
    print(f"The rows beside {name} were skipped, for lack of it.")
    return None


def points(size: int) -> tuple[Any, Any, Any]:
    """Shapes from 0.1 to 100, a sample of each, and a probability."""
    rng = gammad.default_rng(1)
    shapes = 10 ** rng.uniform(-1, 2, size)
    return shapes, rng.gamma(shapes), rng.random(size)


def scattered_beside_contiguous() -> None:
    rng, sequence = gammad.default_rng(1), gammad.Sequence(1)
    at = np.random.default_rng(1).integers(2**40, size=SIZE)
    for name, values in ("gamma", (2.5,)), ("gamma", (0.5,)), *CASES:
        if any(np.size(value) > 4 for value in values):
            continue
        listed = partial(getattr(sequence, name), *values, at=at)
        in_turn = partial(getattr(rng, name), *values, size=SIZE)
        report(f"scattered {name}", "contiguous", *seconds(listed, in_turn))


def beside_numpy() -> None:
    ours, theirs = gammad.default_rng(1), np.random.default_rng(1)
    for name, values in CASES:
        size = SIZE // (np.size(values[-1]) if values else 1)
        calls = (partial(getattr(g, name), *values, size=size) for g in (ours, theirs))
        what = (
            ", ".join([*map(str, values[:-1]), f"{len(values[-1])} of {values[-1][0]}"])
            if size != SIZE
            else ", ".join(map(str, values))
        )
        report(f"{name} {what}", "NumPy", *seconds(*calls))
    for name, values, peer in [
        ("inverse_gamma", (2.5,), lambda: 1 / theirs.gamma(2.5, size=SIZE)),
        (
            "compound_poisson_gamma",
            (25.0, 1.2),
            lambda: theirs.gamma(1.2 * theirs.poisson(25.0, SIZE)),
        ),
    ]:
        report(
            name,
            "NumPy",
            *seconds(partial(getattr(ours, name), *values, size=SIZE), peer),
        )


def beside_scipy(scipy: Any) -> None:
    a, x, p = points(SIZE)
    report(
        "gamma_cdf",
        "SciPy",
        *seconds(partial(special.gamma_cdf, x, a), partial(scipy.gammainc, a, x)),
    )
    report(
        "gamma_quantile",
        "SciPy",
        *seconds(
            partial(special.gamma_quantile, p, a), partial(scipy.gammaincinv, a, p)
        ),
    )


def beside_torch(torch: Any, device: str, size: int) -> None:
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    a, x, _ = (torch.tensor(column, device=device) for column in points(size))
    rng, d = gammad.default_rng(1), torch.distributions
    pairs: dict[str, tuple[Any, Any]] = {
        "gradient": (
            partial(special.gamma_shape_gradient, x, a),
            partial(torch._standard_gamma_grad, a, x),
        )
    }
    if device == "cuda":
        one, like = a.new_tensor(1.5), partial(torch.empty_like, a)
        rows = one.expand(size // 16, 16)
        pairs |= {
            "beta": (
                lambda: rng.beta(2.5, 1.5, out=like()),
                partial(d.Beta(one + 1, one).sample, [size]),
            ),
            "dirichlet": (
                partial(rng.dirichlet, rows),
                d.Dirichlet(rows, False).sample,
            ),
            "poisson": (
                lambda: rng.poisson(30.0, out=like()),
                partial(torch.poisson, (20 * one).expand(size)),
            ),
            "normal": (lambda: rng.normal(out=like()), partial(torch.randn_like, a)),
        }
    for what, calls in pairs.items():
        report(f"{what} on {device}", "PyTorch", *seconds(*calls, wait=wait))


def beside_cupy(cupy: Any) -> None:
    a, _, p = map(cupy.asarray, points(10**7))
    theirs = importlib.import_module("cupyx.scipy.special").gammaincinv
    calls = partial(special.gamma_quantile, p, a), partial(theirs, a, p)
    report(
        "quantile on cuda",
        "CuPy",
        *seconds(*calls, wait=cupy.cuda.Device().synchronize),
    )


def quantiles_beside_moments(size: float, device: str) -> None:
    rng, where = gammad.default_rng(1), {"size": size, "device": device}
    for wanted in [0.9, 0.99, 0.995, 0.999, 0.9999], [0.01, 0.25, 0.5, 0.75, 0.99]:
        calls = partial(rng.quantiles, 2.3335, wanted), partial(rng.moments, 2.3335)
        for call in calls:
            call(size=1e6, device=device)
        times = (timeit.timeit(partial(call, **where), number=1) for call in calls)
        report(f"five quantiles from {wanted[0]}, {device}", "moments", *times)


def main() -> None:
    size = float([*sys.argv, "1e10"][1])
    print(f"NumPy {np.__version__}. Each call on the CPU makes {SIZE:,} values.")
    gammad.set_num_threads(1)
    beside_numpy()
    scattered_beside_contiguous()
    if scipy := optional("scipy.special"):
        beside_scipy(scipy)
    if torch := optional("torch"):
        torch.set_num_threads(1)
        beside_torch(torch, "cpu", SIZE)
        if torch.cuda.is_available():
            beside_torch(torch, "cuda", 10**8)
    if (cupy := optional("cupy")) and cupy.cuda.is_available():
        beside_cupy(cupy)
        quantiles_beside_moments(size, "cuda")
    gammad.set_num_threads(None)
    quantiles_beside_moments(size, "cpu")


if __name__ == "__main__":
    main()

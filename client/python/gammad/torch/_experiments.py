"""The draws that show the faults of PyTorch's samplers, and what each should give."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch


@dataclass(frozen=True)
class Experiment:
    name: str
    # draw(size, device) gives f64 values on the CPU, from PyTorch's own functions.
    draw: Callable[[int, Any], Any]
    # The audit's arguments.
    law: dict[str, Any]
    mean: float
    variance: float


def _gammas(shape: float, size: int, device: Any) -> Any:
    a = torch.tensor(shape, dtype=torch.float64, device=device)
    return torch.distributions.Gamma(a, 1.0).sample([size]).cpu()


def _counts(rate: float, size: int, device: Any) -> Any:
    rates = torch.tensor(rate, dtype=torch.float64, device=device).expand(size)
    return torch.poisson(rates).cpu()


def _coins(size: int, device: Any) -> Any:
    """Each 64 fair coins are the binary digits of a number that the audit can judge."""
    chances = torch.tensor(0.5, device=device).expand(max(size // 64, 10_000), 64)
    places = 0.5 ** torch.arange(1, 65, dtype=torch.float64)
    return torch.bernoulli(chances).cpu().double() @ places


def _normals_twice(size: int, device: Any) -> Any:
    draws = [torch.randn(size, dtype=torch.float64, device=device) for _ in range(2)]
    return torch.cat([draw.cpu() for draw in draws])


EXPERIMENTS = [
    *(
        Experiment(f"Gamma({a})", partial(_gammas, a), {"shape": a}, a, a)
        for a in (1.1644, 1.4164, 2.3335, 10.076)
    ),
    Experiment(
        "Poisson(30)",
        partial(_counts, 30),
        {"distribution": "poisson", "lam": 30},
        30,
        30,
    ),
    Experiment("Bernoulli bits", _coins, {"distribution": "uniform"}, 1 / 2, 1 / 12),
    Experiment("Normal, twice", _normals_twice, {"distribution": "normal"}, 0, 1),
]

"""The reference experiment on each device, with PyTorch's sampler and gammad's.

It fails only if gammad's samples do.
"""

import argparse
import sys
from typing import Any

import torch

from .._audit import audit
from ._distributions import Gamma

SHAPES = 1.1644, 1.4164, 2.3335, 10.076
SAMPLERS = {"PyTorch": torch.distributions.Gamma, "gammad": Gamma}


def devices() -> list[str]:
    found = ["cpu"]
    for kind in "cuda", "xpu":
        if (module := getattr(torch, kind)).is_available():
            found += [f"{kind}:{index}" for index in range(module.device_count())]
    return found


def title(device: Any) -> str:
    name = getattr(getattr(torch, device.type, None), "get_device_name", None)
    return f"{device} ({name(device)})" if name else str(device)


def trial(sampler: Any, shape: float, device: Any, size: int) -> tuple[str, str, str]:
    """The mean and variance as text, the audit's verdict, and what it found."""
    try:
        a = torch.tensor(shape, dtype=torch.float64, device=device)
        x = sampler(a, 1.0).sample([size]).cpu()
    except RuntimeError as error:
        return f"{'':9} {'':9}", "error", str(error).partition("\n")[0]
    report = audit(x, shape)
    return f"{x.mean():9.5f} {x.var():9.5f}", report.verdict, str(report)


def experiment(device: Any, size: int) -> bool:
    """Prints a device's table, and says whether gammad passed."""
    print(f"\n{title(device)}")
    print(f"{'':8}" + "".join(f" | {name:30}" for name in SAMPLERS).rstrip())
    columns = f" | {'mean':>9} {'variance':>9} {'audit':10}" * len(SAMPLERS)
    print(f"{'expected':>8}{columns}".rstrip())
    findings, passed = [], True
    for shape in SHAPES:
        row = f"{shape:8.4f}"
        for name, sampler in SAMPLERS.items():
            moments, verdict, found = trial(sampler, shape, device, size)
            row += f" | {moments} {verdict:10}"
            if verdict != "passed":
                findings.append(f"{name} at shape {shape}: {found}")
                passed = passed and sampler is not Gamma
        print(row.rstrip(), flush=True)
    for finding in findings:
        print(finding)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m gammad.torch", description=__doc__)
    parser.add_argument(
        "devices", nargs="*", type=torch.device, help="such as xpu:0 (default: all)"
    )
    parser.add_argument("--size", type=float, default=1e7, help="draws of each shape")
    parser.add_argument("--seed", type=int, help="default: a new one")
    arguments = parser.parse_args()
    if not 2 <= arguments.size < 2**56:
        parser.error(f"--size is {arguments.size:g}; it must be from 2 to 2^56")
    size = int(arguments.size)
    seed = torch.seed() if arguments.seed is None else arguments.seed
    torch.manual_seed(seed)
    print(
        f"PyTorch {torch.__version__}, seed {seed}, {size:,} f64 draws of each shape."
    )
    print("At rate 1, the expected mean and variance both equal the shape.")
    chosen = arguments.devices or map(torch.device, devices())
    return 0 if all([experiment(device, size) for device in chosen]) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Audits PyTorch's samplers on each device, as they are and under install().

It fails if the samples under install() do, or if a GPU's came from the host.
"""

import argparse
import platform
import sys
import warnings
from typing import Any, NamedTuple

import torch

from .. import _core
from .._audit import audit
from . import _hardware, _routes
from ._experiments import EXPERIMENTS, Experiment
from ._install import install, uninstall


class Outcome(NamedTuple):
    moments: str
    verdict: str
    finding: str


def devices() -> list[str]:
    found = ["cpu"]
    for kind in "cuda", "xpu":
        if (module := getattr(torch, kind)).is_available():
            found += [f"{kind}:{index}" for index in range(module.device_count())]
    return found


def moments(mean: float, variance: float) -> str:
    return f"{mean:9.5f} {variance:9.5f}"


def trial(experiment: Experiment, device: Any, size: int) -> Outcome:
    try:
        x = experiment.draw(size, device)
    except RuntimeError as error:
        return Outcome("", "error", str(error).partition("\n")[0])
    report = audit(x, **experiment.law)
    return Outcome(moments(x.mean(), x.var()), report.verdict, str(report))


def installed_trial(
    experiment: Experiment, device: Any, size: int
) -> tuple[Outcome, _routes.Routes]:
    install()
    try:
        with _routes.watch() as routes, warnings.catch_warnings():
            # The report says so itself.
            warnings.filterwarnings("ignore", ".*through the host")
            return trial(experiment, device, size), routes
    finally:
        uninstall()


def origin(routes: _routes.Routes, device: Any) -> str:
    if routes.detours or any(used.type != device.type for used in routes.devices):
        return "the host"
    return ", ".join(map(str, routes.devices)) or "PyTorch's kernel"


def print_row(name: str, expected: str, theirs: str, ours: str, made: str) -> None:
    print(
        f"{name:14} {expected:19} | {theirs:30} | {ours:30} {made}".rstrip(), flush=True
    )


def check(device: Any, size: int) -> bool:
    """Prints a device's table, and says whether gammad passed."""
    try:
        print(f"\n{device}: {_hardware.describe(device)}")
    # PyTorch asserts that it was built for the device, and that there is one.
    except (AssertionError, RuntimeError, ValueError, OSError) as error:
        print(f"\n{device} cannot be used: {error}")
        return False
    heads = f"{'mean':>9} {'variance':>9}"
    print_row("", f"{'Expected':>19}", "PyTorch", "Under install()", "")
    print_row("", heads, f"{heads} audit", f"{heads} audit", "made on")
    findings, passed = [], True
    for experiment in EXPERIMENTS:
        theirs = trial(experiment, device, size)
        ours, routes = installed_trial(experiment, device, size)
        made = origin(routes, device)
        passed = passed and ours.verdict == "passed" and made != "the host"
        print_row(
            experiment.name,
            moments(experiment.mean, experiment.variance),
            f"{theirs.moments:19} {theirs.verdict}",
            f"{ours.moments:19} {ours.verdict}",
            "" if ours.verdict == "error" else made,
        )
        for name, outcome in ("PyTorch", theirs), ("Under install()", ours):
            if outcome.verdict != "passed":
                findings.append(f"{name}, {experiment.name}: {outcome.finding}")
        findings += [f"Samples came from the host: {why}" for why in routes.detours]
    for finding in dict.fromkeys(findings):
        print(finding)
    print(f"gammad {'passed' if passed else 'FAILED'} on {device}.")
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m gammad.torch", description=__doc__)
    parser.add_argument(
        "devices", nargs="*", type=torch.device, help="such as xpu:0 (default: all)"
    )
    parser.add_argument("--size", type=float, default=1e7, help="samples in each draw")
    parser.add_argument("--seed", type=int, help="default: a new one")
    arguments = parser.parse_args()
    if not 2 <= arguments.size < 2**56:
        parser.error(f"--size is {arguments.size:g}; it must be from 2 to 2^56")
    size = int(arguments.size)
    seed = torch.seed() if arguments.seed is None else arguments.seed
    torch.manual_seed(seed)
    print(
        f"gammad {_core.version}, PyTorch {torch.__version__}, "
        f"Python {platform.python_version()}, seed {seed}, draws of {size:,}."
    )
    chosen = arguments.devices or map(torch.device, devices())
    return 0 if all([check(device, size) for device in chosen]) else 1


if __name__ == "__main__":
    sys.exit(main())

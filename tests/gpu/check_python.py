"""The Python package against a running daemon, with any GPU that PyTorch can use."""

import importlib.util
import sys

import gammad
import numpy as np

SIZE = 3_000_000


def expect(same: bool, what: str) -> None:
    if not same:
        sys.exit(f"FAILED: {what}")
    print(f"passed: {what}")


def check_torch(client: gammad.Client) -> None:
    import torch
    from gammad.torch import Gamma

    def draw(device: str, shapes: list[float]) -> torch.Tensor:
        torch.manual_seed(1)
        a = torch.tensor(shapes, dtype=torch.float64, device=device)
        return Gamma(a, 3.0, client=client).sample([SIZE]).cpu()

    for device in "cuda", "xpu":
        if not (hasattr(torch, device) and getattr(torch, device).is_available()):
            print(f"skipped: PyTorch has no {device} device")
            continue
        for shapes in [1.1644], [0.5, 10.076]:
            same = torch.equal(draw(device, shapes), draw("cpu", shapes))
            expect(same, f"{device} tensors have the CPU's samples at {shapes}")


def main() -> None:
    client, local = gammad.connect(), gammad.local("cpu")
    for name, shape in ("one shape", 0.5), ("many", np.geomspace(0.1, 100, SIZE)):
        served, own = (c.gamma(shape, size=SIZE, seed=1) for c in (client, local))
        expect(np.array_equal(served, own), f"the daemon's samples of {name}")
    if importlib.util.find_spec("torch"):
        check_torch(client)
    else:
        print("skipped: PyTorch is not installed")


if __name__ == "__main__":
    main()

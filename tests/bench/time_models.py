"""Times models beside NumPy, Numba and rippy on one thread, and PyTorch on a GPU.

Run it with build/python on PYTHONPATH. It takes what it finds of those. An argument
keeps the cases that have it in their names.
"""

import sys
from functools import partial
from typing import Any

import gammad
import model_cases
import numpy as np
from family import optional
from in_process import report, seconds
from model_cases import Case, Peer


def in_rippy(rippy: Any, mean: float) -> Peer:
    model = rippy.FrequencySeverityModel(rippy.Poisson(mean), rippy.Gamma(1.5, 2))

    def ceded(rng: Any, n: int) -> Any:
        return np.minimum(np.maximum(model.generate(n, rng) - 2, 0), 8).aggregate()

    return ceded


def require_the_same_mean(ours: gammad.Moments, theirs: Any) -> None:
    error = (ours.variance or 0) ** 0.5 * (1 / ours.count + 1 / len(theirs)) ** 0.5
    if abs(float(theirs.mean()) - (ours.mean or 0)) > 6 * error:
        sys.exit(f"a peer has the mean {theirs.mean()}, and the model {ours.mean}")


def on_one_thread(case: Case, numba: Any, rippy: Any) -> None:
    ours, theirs = gammad.default_rng(1), np.random.Generator(np.random.SFC64(1))
    peers = {"NumPy": case.arrays}
    if numba:
        peers["Numba"] = numba.njit(case.loops)
    if rippy and case.name.startswith("claims"):
        peers["rippy"] = in_rippy(rippy, float(case.name.split()[-1]))
    calls = [partial(peer, theirs, case.size) for peer in peers.values()]
    for call in calls:
        require_the_same_mean(ours.moments(case.model, size=case.size), call())
    own, *others = seconds(partial(ours.sample, case.model, case.size), *calls)
    for name, other in zip(peers, others, strict=True):
        report(case.name, name, own, other)


def quantiles_beside_moments(case: Case) -> None:
    rng, size = gammad.default_rng(1), 16 * case.size
    wanted = [0.5, 0.9, 0.99, 0.995, 0.999]
    calls = partial(rng.quantiles, case.model, wanted), partial(rng.moments, case.model)
    times = seconds(*(partial(call, size=size) for call in calls))
    report(f"five quantiles, {case.name}", "moments", *times)


def book_on_a_gpu(torch: Any) -> None:
    size, case, c = 1 << 22, model_cases.book(), model_cases
    columns = np.stack([c.LAM, c.SHAPE, c.SCALE, c.DEDUCTIBLE, c.LIMIT], axis=1)
    lines = torch.tensor(columns, device="cuda")

    def line(z: Any, row: Any) -> Any:
        count = torch.poisson(row[0] * z)
        claims = torch._standard_gamma(count * row[1]) * row[2]
        return torch.minimum((claims - row[3]).clamp(min=0), row[4])

    def whole(step: Any) -> Any:
        z = torch._standard_gamma(lines.new_full([size], 4)) / 4
        return sum(step(z, row) for row in lines)

    ours = partial(gammad.default_rng(1).moments, case.model, size=size, device="cuda")
    for name, step in ("eager", line), ("compiled", torch.compile(line)):
        require_the_same_mean(ours(), whole(step))
        times = seconds(ours, partial(whole, step), wait=torch.cuda.synchronize)
        report("book on cuda", f"{name} PyTorch", *times)


def main() -> None:
    gammad.set_num_threads(1)
    numba, rippy, torch = optional("numba"), optional("rippy"), optional("torch")
    if torch and torch.cuda.is_available():
        book_on_a_gpu(torch)
    for case in model_cases.all_cases():
        if "".join(sys.argv[1:]) in case.name:
            on_one_thread(case, numba, rippy)
            quantiles_beside_moments(case)


if __name__ == "__main__":
    main()

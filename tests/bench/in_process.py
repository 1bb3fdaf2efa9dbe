"""Times `default_rng` beside NumPy on one thread, and beside CuPy if there is a GPU.

Run it with build/python on PYTHONPATH. The two take turns, and each time is the median
of seven.
"""

import importlib.util
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import gammad
import numpy as np

SHAPE = 2.3335


def seconds(
    *calls: Callable[[], object], wait: Callable[[], object] = lambda: None
) -> list[float]:
    def run(call: Callable[[], object], times: int) -> float:
        timer, start = timeit.Timer(call), timeit.default_timer()
        timer.timeit(times)
        wait()
        return (timeit.default_timer() - start) / times

    def times_for(call: Callable[[], object]) -> int:
        run(call, 1)  # This also loads and tests what the call needs.
        times = 1
        while run(call, times) * times < 0.01:
            times *= 4
        return times

    times = [times_for(call) for call in calls]
    turns = [[run(*pair) for pair in zip(calls, times, strict=True)] for _ in range(7)]
    return [statistics.median(column) for column in zip(*turns, strict=True)]


def report(what: str, peer: str, ours: float, theirs: float) -> None:
    print(
        f"{what:34} {ours * 1e6:12.3f} us, {peer} {theirs * 1e6:12.3f} us: "
        f"{ours / theirs:.2f} of its time, {theirs / ours:.1f} times its speed"
    )


def on_the_cpu() -> None:
    ours, theirs = gammad.default_rng(1), np.random.default_rng(1)
    gammad.set_num_threads(1)
    shapes = np.geomspace(0.1, 100, 10)
    for what, shape in ("one value", SHAPE), ("ten shapes", shapes):
        report(
            what,
            "NumPy",
            *seconds(partial(ours.gamma, shape), partial(theirs.gamma, shape)),
        )
    for size in 1000, 10**4, 65_536, 65_537, 10**6, 10**7, 10**8:
        calls = (partial(rng.gamma, SHAPE, size=size) for rng in (ours, theirs))
        report(f"{size:,} samples", "NumPy", *seconds(*calls))


def on_a_gpu(cupy: Any) -> None:
    ours, theirs = gammad.default_rng(1), cupy.random.default_rng(1)
    stream = cupy.cuda.Stream(non_blocking=True)
    with stream:
        for size in 100, 10**8:
            draw = partial(ours.gamma, SHAPE, size=size, device=cupy.cuda.Device())
            peer = partial(theirs.gamma, SHAPE, size=size)
            report(
                f"{size:,} samples on the GPU",
                "CuPy",
                *seconds(draw, peer, wait=stream.synchronize),
            )
        # A graph's replay is the kernel with no Python before it.
        into = partial(ours.gamma, SHAPE, out=cupy.empty(10**8))
        stream.begin_capture()
        into()
        replay = partial(stream.end_capture().launch, stream)
        report(
            "1e8 samples into a CuPy array",
            "the kernel",
            *seconds(into, replay, wait=stream.synchronize),
        )


def main() -> None:
    print(f"NumPy {np.__version__}")
    on_the_cpu()
    cupy = importlib.util.find_spec("cupy") and importlib.import_module("cupy")
    if cupy and cupy.cuda.is_available():
        on_a_gpu(cupy)
    else:
        print("The GPU's rows were skipped, for lack of CuPy or of a GPU.")


if __name__ == "__main__":
    main()

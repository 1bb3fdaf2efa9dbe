"""Makes each kind of call that the released package offered, and prints the results.

It must keep to the released API.
"""

import hashlib
import pickle
from typing import Any

import gammad
import numpy as np

# Enough that the client asks the daemon.
SIZE = 300_000
OPTIONS: dict[str, Any] = {"seed": 42, "stream": 7, "offset": 9, "devices": "cpu"}


def show(what: str, x: Any) -> None:
    print(what, x.dtype, x.shape, hashlib.sha256(x.tobytes()).hexdigest())


with gammad.connect() as client:
    for dtype in ("float64", "float32", "float16", "bfloat16"):
        show(dtype, client.gamma(0.7, rate=3, size=SIZE, dtype=dtype, **OPTIONS))
    show("log", client.gamma(0.01, scale=2, out=np.empty(SIZE), log=True, **OPTIONS))
    print(client.last_seed)

    shapes, others = np.arange(1, SIZE // 3 + 1) / 4096, [[1], [2], [5]]
    show("scales", client.gamma(shapes, scale=others, **OPTIONS))
    show("rates", client.gamma(shapes, rate=others, **OPTIONS))
    for batch in client.batches(2.5, size=SIZE, batch=SIZE // 2, **OPTIONS):
        show("batch", batch)

    m = client.moments(0.7, rate=3, size=SIZE, **OPTIONS)
    print(m.count, m.seed, m.mean, m.variance, m.skewness, m.excess_kurtosis)
    print(m.min, m.max, m.zeros, m.infinities, m.devices)
    h = client.histogram(0.7, rate=3, size=SIZE, bins=[0.01, 0.1, 1], **OPTIONS)
    print(h.edges, h.counts, h.below, h.above, h.seed, h.shape, h.scale, h.log)
    print([(d.id, d.backend, d.healthy, d.reason) for d in client.devices()])

    generator = client.generator(42, stream=7)
    print(float(generator.gamma(2.5, rate=3)), generator.position)
    show("unpickled", pickle.loads(pickle.dumps(generator)).gamma(2.5, size=5))
    report = gammad.audit(generator.gamma(2.5, size=10_000), 2.5)
    print(report.passed, report.verdict)

    try:
        client.gamma(-1)
    except ValueError:
        print("refused")

"""Version 1 is frozen. If this fails, mend the code: other bits need a version 2."""

import json

import frozen
import numpy as np
import pytest
from harness import NUMPY_TYPES, ROOT, Daemon, cuda, hip, level_zero

PINS = json.loads((ROOT / "tests/reference/frozen_v1.json").read_text())


def results(stock, pb, dtype, log):
    common = {
        "seed": frozen.SEED,
        "stream": frozen.STREAM,
        "offset": frozen.OFFSET,
        "dtype": f"DTYPE_{dtype.upper()}",
        "log": log,
    }
    shapes, scales = (column.tobytes() for column in np.array(frozen.EACH).T)
    each = pb.SampleEachRequest(spec=common, shapes=shapes, scales=scales)
    found = {"sample": [], "moments": [], "histogram": []}
    found["each"] = [reply.data for reply in stock.SampleEach(iter([each]))]
    for shape in frozen.SHAPES:
        spec = common | {"shape": shape, "scale": frozen.SCALE, "count": frozen.COUNT}
        found["sample"] += [r.data for r in stock.Sample(pb.SampleRequest(spec=spec))]
        (node,) = stock.Moments(pb.MomentsRequest(spec=spec)).state
        fields = [getattr(node, field.name) for field in node.DESCRIPTOR.fields[1:]]
        found["moments"].append(frozen.SUMMARY.pack(*fields))
        bins = stock.Histogram(pb.HistogramRequest(spec=spec, edges=frozen.EDGES))
        found["histogram"].append(
            frozen.PLACES.pack(bins.below, *bins.counts, bins.above)
        )
    return found


@pytest.mark.parametrize(
    "device, driver",
    [("cpu", dict), ("ze:0", level_zero), ("cuda:0", cuda), ("hip:0", hip)],
)
def test_every_dtype_and_mode_gives_its_pinned_digest(connect, pb, device, driver):
    found = {}
    with Daemon("--devices", device, env=driver()) as daemon:
        stock = connect(daemon)
        for dtype in NUMPY_TYPES:
            for log in False, True:
                found |= frozen.digests(dtype, log, results(stock, pb, dtype, log))
    assert found == PINS

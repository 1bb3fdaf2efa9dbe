"""gammad.torch's XPU path, on a real SYCL queue.

No PyTorch for XPU is at hand. So these tensors call themselves the CPU's, but lie in
the queue's device memory, and take the queue that an XPU tensor would.
"""

import ctypes
import types
import warnings
from typing import Any

import dpnp
import gammad.special
import numpy as np
import torch
from gammad.torch import _engine


def tensor(array: Any) -> Any:
    memory = (ctypes.c_char * array.nbytes).from_address(array.data.ptr)
    dtype = getattr(torch, array.dtype.name)
    return torch.frombuffer(memory, dtype=dtype).view(array.shape)


warnings.filterwarnings("error", ".*through the host")
# PyTorch's queues are in order, and it gives the address of the sycl::queue.
queue = type(dpnp.empty(1).sycl_queue)(property="in_order")
stream = types.SimpleNamespace(sycl_queue=queue.addressof_ref())
torch.xpu = types.SimpleNamespace(current_stream=lambda device: stream)
found = _engine.queue_of(torch.device("xpu:0"))
_engine.queue_of = lambda device: found

a = np.geomspace(0.001, 100, 3000, dtype="float32")
shapes, seed = (dpnp.asarray(array, sycl_queue=queue) for array in (a, np.array(6)))
out = dpnp.empty((30, 3000), dtype="float32", sycl_queue=queue)
# The draw must come after this, which is still in the queue.
seed += 1
_engine.fill(
    "gamma", {"shape": tensor(shapes)}, tensor(out), tensor(seed), False, 1e-30
)
gammas = gammad.default_rng(7).gamma(a, size=out.shape, dtype="float32", floor=1e-30)
assert np.array_equal(out.asnumpy(), gammas)

slopes = dpnp.empty_like(out)
arguments = {"x": tensor(out), "shape": tensor(shapes)}
_engine.evaluate("gamma_shape_gradient", arguments, tensor(slopes))
expected = gammad.special.gamma_shape_gradient(gammas, a, dtype="float32")
assert np.array_equal(slopes.asnumpy(), expected)

_engine.fill("dirichlet", {"alpha": tensor(shapes)}, tensor(out), tensor(seed), False)
rows = gammad.default_rng(7).dirichlet(a, size=30, dtype="float32")
assert np.array_equal(out.asnumpy(), rows)
print("passed")

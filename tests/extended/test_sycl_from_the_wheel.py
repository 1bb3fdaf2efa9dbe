"""The wheel, outside the checkout, compiles its bridge for the runtime at hand."""

import shutil

import pytest
from harness import BUILD, ROOT
from sycl_runtimes import DPNP, ICPX, SIMULATED_MAX_1550
from wheels import output

DRAW = """
import dpctl, dpnp, gammad, numpy as np
device = dpctl.SyclDevice("opencl:cpu")
queue = dpctl.SyclQueue(device)
mean = gammad.default_rng(1).moments(0.7, size=5000, queue=queue).mean
assert mean == gammad.default_rng(1).moments(0.7, size=5000).mean
x = gammad.default_rng(1).gamma(0.7, out=dpnp.empty(999, device=device))
assert np.array_equal(x.asnumpy(), gammad.default_rng(1).gamma(0.7, size=999))
"""

PREPARE = """
import dpctl, gammad, sys
queue = dpctl.SyclQueue()
if sys.argv[1] == "tile":
    tile = queue.sycl_device.create_sub_devices(partition="next_partitionable")[1]
    assert tile not in queue.sycl_context.get_devices()
    queue = dpctl.SyclQueue(queue.sycl_context, tile)
try:
    gammad.prepare(queue)
except gammad.DataLossError as error:
    print(error)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    output(folder, ROOT / "deploy/wheel.sh", BUILD, folder)
    (wheel,) = folder.glob("*.whl")
    output(folder, DPNP / "bin/pip", "install", "--no-deps", "--target=.", wheel)
    # This build was told of the runtimes, which a user's is not.
    for bridge in folder.glob("gammad/libgammad_sycl*"):
        bridge.unlink()
    return folder


@pytest.fixture
def python(site, on_intels_cpu, tmp_path):
    def run(*arguments, **extra):
        env = on_intels_cpu(DPNP) | {"LD_LIBRARY_PATH": f"{DPNP}/lib:{ICPX}/lib"}
        env |= {"PYTHONPATH": site, "XDG_CACHE_HOME": tmp_path / "cache"} | extra
        return output(tmp_path, DPNP / "bin/python", *arguments, **env)

    return run


def test_it_is_compiled_once_at_first_need(python):
    python("-c", DRAW)
    python("-c", DRAW, CXX="false")


def test_it_needs_no_cache(python):
    python("-c", DRAW, XDG_CACHE_HOME="/dev/null")


def test_it_is_compiled_beforehand(python):
    assert "libgammad_sycl.so.9 for" in python("-m", "gammad.sycl", "build")
    python("-c", DRAW, CXX="false")


def test_it_takes_the_modules_runtime_where_no_library_has_one(site, tmp_path):
    shutil.copytree(site / "gammad", tmp_path / "gammad")
    command = BUILD / "venv/bin/python", "-m", "gammad.sycl", "build", "--output=lib"
    output(tmp_path, *command, CMPLR_ROOT=ICPX)
    assert "libsycl.so.8" in output(
        tmp_path, "readelf", "-d", "lib/libgammad_sycl.so.8"
    )


@pytest.mark.parametrize("part", ["card", "tile"])
def test_it_launches_on_the_simulated_max_1550(python, part):
    """Intel's real driver builds and launches the kernel, but has no GPU to run it."""
    tiles = {"CreateMultipleSubDevices": 2, "ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}
    printed = python("-c", PREPARE, part, **SIMULATED_MAX_1550, **tiles)
    assert "failed its self-test: wrong samples for the known answer" in printed

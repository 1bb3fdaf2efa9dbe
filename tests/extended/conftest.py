import pytest
from harness import BUILD, environment
from sycl_runtimes import DPNP


@pytest.fixture(scope="module")
def on_intels_cpu(tmp_path_factory):
    """The variables for a SYCL runtime in a folder, on Intel's OpenCL CPU device."""
    vendors = tmp_path_factory.mktemp("vendors")
    (vendors / "intel.icd").write_text(f"{DPNP}/lib/libintelocl.so\n")
    return lambda runtime: environment(
        OCL_ICD_VENDORS=vendors,
        ONEAPI_DEVICE_SELECTOR="opencl:cpu",
        LD_LIBRARY_PATH=f"{BUILD}/lib:{runtime}/lib:{DPNP}/lib",
        XDG_CACHE_HOME=vendors,
        PYTHONPATH=BUILD / "python",
    )

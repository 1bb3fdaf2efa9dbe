"""Where .ci/extended puts Intel's SYCL runtimes."""

from harness import BUILD

ICPX, DPNP = BUILD / "extended/icpx", BUILD / "extended/dpnp"
# It needs ICPX's Level Zero loader, since Debian's is too old.
SIMULATED_MAX_1550 = {
    "NEOReadDebugKeys": 1,
    "SetCommandStreamReceiver": 1,
    "ProductFamilyOverride": "pvc",
    "HardwareInfoOverride": "4x14x8",
    "UR_L0_USM_RESIDENT": 0,
    "ZE_AFFINITY_MASK": 0,
    "ONEAPI_DEVICE_SELECTOR": "level_zero:*",
}

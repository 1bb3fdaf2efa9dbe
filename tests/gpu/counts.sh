#!/usr/bin/env bash
# Prints the GPU kernels' instructions, registers, spills and barriers, for sm_90,
# the Max 1550, gfx90a and gfx942, and fails if one is past its limit. It needs nvcc
# and micromamba, and no GPU.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

install_packages "${BUILD_PACKAGES[@]}" intel-opencl-icd llvm-19 python3-mpmath
install_programs cuda-nvdisasm
build default gammad_fatbin gammad_hsaco gammad_spirv
PATH=$PATH:$PWD/build/tools/bin PYTHONPATH=tests/reference /usr/bin/python3 tests/gpu/counts.py

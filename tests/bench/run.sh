#!/usr/bin/env bash
# Builds and runs the benchmark beside its peers, and leaves build/benchmark.json.
# Arguments go to gammad_bench, as in: tests/bench/run.sh --benchmark_filter='thread/|onemkl'
# PEERS names a Python environment of your own, for a newer PyTorch, CuPy or JAX.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" libgsl27
build tests gammad_bench _core
if grep -q GenuineIntel /proc/cpuinfo; then
  install_python_packages 'mkl==2025.3.*'
elif [[ $(uname -m) == x86_64 ]]; then
  # The last release that can be told to run its vector code here.
  install_python_packages 'mkl==2024.2.*'
fi
install_python_packages 'numpy==2.4.*'
export PATH=${PEERS:-$PWD/build/venv}/bin:$PATH
LD_LIBRARY_PATH="$PWD/build/venv/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" \
  build/bin/gammad_bench --json=build/benchmark.json "$@"

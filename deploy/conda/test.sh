#!/usr/bin/env bash
# test.sh [FOLDER [PYTEST_ARGUMENT...]]
# Makes the rootless build in FOLDER, build-conda by default, and tests it. Run
# tests/run.sh first: that build's test drivers, under the system's loader, play the
# site's. PYTHON names a Python 3.12 from outside conda, if python3.12 is not one.
set -euo pipefail
into=$(realpath -m "${1:-$(dirname "$0")/../../build-conda}")
shift $(($# > 0))
cd "$(dirname "$0")/../.."
python=${PYTHON:-python3.12} env=$into/env tree=$into/tree tests=$into/tests

if ! "$python" -c 'import sys; sys.exit(sys.version_info[:2] != (3, 12))'; then
  echo "$python is no Python 3.12; name one with PYTHON." >&2
  exit 2
elif [[ ! -e ${GAMMAD_BUILD:-build}/test_drivers/libze_test_driver.so ]]; then
  echo "There are no test drivers in ${GAMMAD_BUILD:-build}; tests/run.sh builds them." >&2
  exit 2
fi
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
deploy/conda/build.sh --into "$into" --jobs "$jobs"

# conda-forge has neither Random123 nor a loader to match the site's headers.
programs=(kernels_test pool_test gammad_conformance gammad_delivery)
ln -sfn /usr/include/Random123 "$into/include/Random123"
PATH=$env/bin:$PATH cmake -S . -B "$tree" --log-level=NOTICE -DGAMMAD_BUILD_TESTS=ON \
  -DLEVEL_ZERO_LOADER="$(g++ -print-file-name=libze_loader.so)" >/dev/null
CPLUS_INCLUDE_PATH=$into/include "$env/bin/cmake" --build "$tree" --parallel "$jobs" --target "${programs[@]}"
# As a RUNPATH, so that the test driver gets the system's OpenCL and LLVM.
"$env/bin/patchelf" --set-rpath "$env/lib" "$tree/bin/gammad_conformance"
"$tree/bin/kernels_test" --gtest_brief=1
"$tree/bin/pool_test" --gtest_brief=1

# The daemon and gammactl come from the prefix, and the Python package from the wheel.
mkdir -p "$tests/bin"
ln -sf "$into"/prefix/{bin,libexec/gammad}/* "${programs[@]/#/$tree/bin/}" "$tests/bin"
[[ -x $tests/venv/bin/pip ]] || "$python" -m venv "$tests/venv"
"$tests/venv/bin/pip" install --quiet grpcio matplotlib mpmath numpy prometheus-client protobuf pyelftools pytest
"$tests/venv/bin/pip" install --quiet --force-reinstall --no-deps "$into"/dist/*.whl

export GAMMAD_ROOTLESS=$into GAMMAD_SANITIZED_BIN=$tests/bin
pytest=("$tests/venv/bin/pytest" --override-ini pythonpath=tests/support -p no:cacheprovider)
GAMMAD_BUILD=$tree "${pytest[@]}" tests/backends/test_gpu_code.py -k "test_spirv or ocloc"
suites=(tests/backends/test_{conformance,devices,intel_driver}.py tests/cli/test_cli.py tests/distributions/test_elements.py
  tests/daemon/test_{daemon,logs,operations,protocol,rings,security}.py tests/python/test_python.py tests/summaries/test_histogram.py)
"${pytest[@]}" deploy/conda/test_rootless.py "${suites[@]}" "$@"

#!/usr/bin/env bash
# sanitize.sh [address|thread]...
# Runs the daemon's tests again on programs built with ASan and UBSan, along with the
# fuzzers, and with TSan. It takes the test drivers from the tree of tests/run.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
(($#)) || set -- address thread

# The compiler inside PoCL replaces the signal stack, and leaks.
export ASAN_OPTIONS=use_sigaltstack=0
echo leak:libpocl >build/known-leaks
export LSAN_OPTIONS=suppressions=$PWD/build/known-leaks:print_suppressions=0
export UBSAN_OPTIONS=print_stacktrace=1
export TSAN_OPTIONS="halt_on_error=1 ignore_noninstrumented_modules=1"
for sanitizer in "$@"; do
  tree=build/$sanitizer
  targets=(gammad gammactl gammad_delivery gammad_in_process engine_test pool_test)
  [[ $sanitizer == thread ]] || targets+=(fuzzers)
  cmake --preset "$sanitizer" --log-level=NOTICE >/dev/null
  cmake --build "$tree" --parallel "$(nproc)" --target "${targets[@]}"
  "$tree/bin/engine_test" --gtest_brief=1
  # Intel's real drivers cannot be loaded beside a sanitizer. Gamma shows the test driver's queue.
  ZE_ENABLE_ALT_DRIVERS=$PWD/build/test_drivers/libze_test_driver.so OCL_ICD_VENDORS=pocl.icd POCL_CACHE_DIR=$PWD/build/pocl-cache \
    "$tree/bin/gammad_in_process" --gtest_brief=1 --gtest_filter='-*Family*/ze'
  "$tree/bin/pool_test" --gtest_brief=1
  GAMMAD_SANITIZED_BIN=$PWD/$tree/bin /usr/bin/python3 -m pytest --numprocesses=2 --max-worker-restart=0 --dist=loadfile -m "$sanitizer"
done

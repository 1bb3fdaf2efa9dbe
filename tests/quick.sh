#!/usr/bin/env bash
# quick.sh FOLDER
# Builds and runs the quick tests of one source folder, in the tree of tests/run.sh.
set -euo pipefail
cd "$(dirname "$0")/.."

programs=() targets=() scripts=()
case ${1-} in
  kernels) programs=(kernels_test) ;;
  engine) programs=(engine_test gammad_conformance) ;;
  stats) programs=(stats_test) ;;
  server) programs=(pool_test) targets=(gammad) scripts=(daemon/test_{protocol,named}) ;;
  client) programs=(gammad_in_process) targets=(gammad _core) scripts=(python/test_rng) ;;
  cli) targets=(gammad gammactl) scripts=(cli/test_cli) ;;
  *)
    echo "Usage: tests/quick.sh kernels|engine|server|client|stats|cli" >&2
    exit 2
    ;;
esac

cmake --build build --parallel "$(nproc)" --target "${programs[@]}" "${targets[@]}"
for program in "${programs[@]}"; do "build/bin/$program" --gtest_brief=1; done
for script in "${scripts[@]}"; do /usr/bin/python3 -m pytest --durations=0 --durations-min=5 "tests/$script.py"; done

#!/usr/bin/env bash
# Installs what is missing, builds into build/, and runs every test. It needs no
# GPU. Arguments go to pytest, as in: tests/run.sh -k level_zero
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
build tests
(($#)) || ctest --test-dir build --output-on-failure --parallel "$(nproc)"
/usr/bin/python3 -m pytest --numprocesses=2 --max-worker-restart=0 --dist=loadfile "$@"

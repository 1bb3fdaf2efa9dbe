#!/usr/bin/env bash
# Installs what is missing, builds into build/, and runs every test. It needs no
# GPU. A first argument of --deploy adds the tests on real schedulers and of the
# packages, which need root and micromamba. After that, --build stops before the
# tests. Others go to pytest: -k level_zero
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

packages=("${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${DOCS_PACKAGES[@]}")
if [[ ${1-} == --deploy ]]; then
  shift
  packages+=("${DEPLOY_PACKAGES[@]}")
  stage "Installing Kubernetes and Python 3.12" install_programs "${DEPLOY_PROGRAMS[@]}" python=3.12
  export GAMMAD_TEST_DEPLOY=1
fi
stage "Installing packages" install_packages "${packages[@]}"
stage "Building" build tests
[[ ${1-} != --build ]] || exit 0
(($#)) || stage "ctest" ctest --test-dir build --output-on-failure --parallel "$(nproc)"
stage "pytest" /usr/bin/python3 -m pytest --numprocesses=2 --max-worker-restart=0 --dist=loadfile "$@"

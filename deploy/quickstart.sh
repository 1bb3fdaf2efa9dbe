#!/usr/bin/env bash
# Installs what is missing, builds gammad into build/, and runs the reference
# experiment on the best devices present.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

install_packages "${BUILD_PACKAGES[@]}"
build default gammad gammactl reference_experiment
deploy/with-daemon.sh build/bin sh -c 'echo && build/bin/gammactl devices && echo && build/bin/reference_experiment'
echo
echo "To go on: start build/bin/gammad, and see build/bin/gammactl --help."

#!/usr/bin/env bash
# Installs what is missing, builds gammad, and runs the reference experiment on the
# best devices present. Without apt, or with --rootless first, it builds with
# deploy/conda/build.sh, which gets any further arguments.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

usage() {
  echo "Usage: $0 [--rootless [OPTION...]], with the options of deploy/conda/build.sh other than --into" >&2
  exit 2
}

if [[ " $* " =~ \ (-h|--help|--into)\  ]]; then
  usage
elif [[ ${1-} == --rootless ]] || ! command -v apt-get >/dev/null; then
  [[ ${1-} != --rootless ]] || shift
  echo "Building with deploy/conda/build.sh, which needs neither apt nor root." >&2
  deploy/conda/build.sh --into build-conda "$@"
  bin=build-conda/prefix/bin experiment=build-conda/prefix/libexec/gammad/reference_experiment
elif (($#)); then
  usage
else
  install_packages "${BUILD_PACKAGES[@]}"
  build default gammad gammactl gammad-run reference_experiment
  bin=build/bin experiment=build/bin/reference_experiment
fi
deploy/with-daemon.sh "$bin" sh -c "echo && $bin/gammactl devices && echo && $experiment"
echo
echo "To go on: start $bin/gammad, and see $bin/gammactl --help."

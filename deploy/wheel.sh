#!/usr/bin/env bash
# wheel.sh BUILD FOLDER
# Packs a build that has the Python package as a wheel in FOLDER, and compiles nothing.
set -euo pipefail
(($# == 2)) || { echo "Usage: $0 BUILD FOLDER" >&2 && exit 2; }
root=$(realpath "$(dirname "$0")/..")
python=$(sed -n 's/^_Python_EXECUTABLE:INTERNAL=//p' "$1/CMakeCache.txt")
[[ $python ]] || { echo "$1 was configured without -DGAMMAD_BUILD_PYTHON=ON." >&2 && exit 2; }
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

(cd "$root" && cp --recursive --parents .gitignore pyproject.toml README.md client/python/gammad "$stage")
cmake --install "$1" --component wheel --strip --prefix "$stage/client/python" >/dev/null
"$python" -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$2" \
  --config-settings wheel.cmake=false --config-settings wheel.platlib=true "$stage"

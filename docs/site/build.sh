#!/usr/bin/env bash
# Installs what is missing, and builds the manual as a site, in build/site or the
# folder that is named. It needs no build of gammad.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
# shellcheck source=deploy/packages.sh
source "$root/deploy/packages.sh"

install_packages "${DOCS_PACKAGES[@]}"
/usr/bin/python3 -B "$root/docs/site/make_site.py" "${1-$root/build/site}"

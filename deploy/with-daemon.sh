#!/usr/bin/env bash
# with-daemon.sh BIN COMMAND...
# Runs a command with GAMMAD_SERVER naming a daemon of its own, which is started
# from the folder BIN and stopped afterwards.
set -euo pipefail
bin=$1
shift

folder=$(mktemp -d /tmp/gammad-XXXXXX)
export GAMMAD_SERVER=unix:$folder/socket
"$bin/gammad" --listen "$GAMMAD_SERVER" &
daemon=$!
trap 'kill "$daemon" 2>/dev/null && wait "$daemon"; rm -rf "$folder"' EXIT

until "$bin/gammactl" health >/dev/null 2>&1; do
  kill -0 "$daemon" 2>/dev/null || exit 3
  sleep 0.2
done
"$@"

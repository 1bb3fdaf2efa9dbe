#!/usr/bin/env bash
# Counts the sm_90 instructions that one more sample adds to a first attempt, for
# each normal source. An instruction is 16 bytes. Needs nvcc, and no GPU.
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd)
cubin=$(mktemp --suffix=.cubin)
trap 'rm -f "$cubin"' EXIT

code_bytes() {
  nvcc -cubin -arch=sm_90 -std=c++17 --fmad=false -w -I"$root" -DZIGGURAT="$1" -DPAIRS="$2" \
    "$root/tests/bench/normal_source/gpu.cu" -o "$cubin"
  readelf --syms --wide "$cubin" | awk '$4 == "FUNC" && $NF == "first_attempts" { print $3 }'
}

for source in 1:ziggurat 0:Box-Muller; do
  added=$(($(code_bytes "${source%:*}" 12) - $(code_bytes "${source%:*}" 4)))
  echo "${source#*:}: $((added / 16 / 16)) instructions a sample"
done

#!/usr/bin/env bash
# Makes build/gammad-gpu: the programs, the Python package, their libraries and run.sh, to be copied
# to a Linux machine with a GPU and a C library at least as new as this one's.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh

programs=(gammad gammactl reference_experiment gammad_conformance gammad_delivery gammad_in_process gammad_bench
  gammad_constant_server)
install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
# The other machine's Python is seldom this one's.
install_programs python=3.12
build tests

pack=build/gammad-gpu
rm -rf "$pack"
mkdir -p "$pack/bin" "$pack/lib"
cp tests/gpu/run.sh deploy/with-daemon.sh "$pack"
# The examples are for the vendors that the build has.
for example in gammad_device_header cuda_particles cuda_simulation level_zero_simulation; do
  [[ ! -e build/bin/$example ]] || programs+=("$example")
done
for program in "${programs[@]}"; do
  strip "build/bin/$program" -o "$pack/bin/$program"
done
mkdir -p "$pack/python/gammad"
cp --recursive build/python/gammad/{bridge,*.so} "$pack/python/gammad"
(cd client/python && find gammad -name '*.py' -exec cp --parents -t "../../$pack/python" {} +)
ln -s ../../bin "$pack/python/gammad/bin"
cp tests/gpu/check_{arrays,jax,python,torch}.py tests/frameworks/benchmark.py \
  tests/bench/in_process.py tests/bench/family.py tests/device/device_cases.py "$pack/python"
strip "$pack"/python/gammad/*.so
# The C library stays the machine's own, because its GPU drivers are built on it.
# So does the C++ library, of which they may need a newer one than ours.
ldd "$pack"/bin/* "$pack"/python/gammad/*.so | grep -Ev 'lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|cuda|amdhip64|ze_loader)\.so' |
  awk '$2 == "=>" { print $3 }' | sort -u | xargs cp --dereference -t "$pack/lib"
# shellcheck disable=SC2016
patchelf --set-rpath '$ORIGIN/../lib' "$pack"/bin/* "$pack"/lib/*
# shellcheck disable=SC2016
patchelf --set-rpath '$ORIGIN/../../lib' "$pack"/python/gammad/*.so

cp tests/bench/peers.py "$pack/bin"

# Several programs embed the same kernels, and so long a dictionary keeps them once.
tar -C "$pack" --create --remove-files bin lib python | xz --lzma2=preset=1,dict=128MiB >"$pack/programs.tar.xz"
megabytes=$(du -sm "$pack" | cut -f1)
echo "$pack is $megabytes MB. Copy it anywhere, and run its run.sh."
((megabytes < 60))

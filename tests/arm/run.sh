#!/usr/bin/env bash
# run.sh [--daemon]
# Cross-compiles the CPU kernels for aarch64 into build/arm, and runs their tests under qemu-user, on NEON.
# With --daemon it does so for the daemon and the reference experiment. None of this is hardware.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh
arm=$PWD/build/arm root=$PWD/build/arm/root

# Debian's libraries for arm64, apart from the system's own packages.
unpack_libraries() {
  local package packages=(libgtest-dev libgmock-dev libbenchmark-dev librandom123-dev)
  for package in "${BUILD_PACKAGES[@]}"; do
    [[ $package != *-dev || $package == libze-dev ]] || packages+=("$package")
  done
  [[ $(cat "$root/packages" 2>/dev/null) != "${packages[*]}" ]] || return 0
  rm -rf "$root" "$arm/apt"
  mkdir -p "$root" "$arm"/apt/{lists,archives}/partial
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "APT::Sandbox::User=$(id -un)"
    -o "Dir::State=$arm/apt" -o Dir::State::status=/dev/null -o "Dir::Cache=$arm/apt" -o Debug::NoLocking=true)
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends "${packages[@]}"
  printf '%s\0' "$arm"/apt/archives/*.deb | xargs -0 -P "$(nproc)" -I{} dpkg-deb --extract {} "$root"
  rm -r "$arm/apt"
  # Links that start at / would lead out of it.
  find "$root" -lname '/*' -execdir sh -c 'ln -sfn "$0$(readlink "$1")" "$1"' "$root" {} ';'
  # The build runs these, so they are this machine's.
  ln -sf /usr/bin/{protoc,grpc_*_plugin} "$root/usr/bin"
  echo "${packages[*]}" >"$root/packages"
}

# emulated PROGRAM... builds them, and puts a script that runs each into build/arm/emulated.
emulated() {
  cmake --build "$arm/tree" --parallel "$(nproc)" --target "$@"
  mkdir -p "$arm/emulated"
  for program; do
    # Neoverse N1 has NEON and no SVE, which the kernels do not use.
    printf '#!/usr/bin/env bash\nexec qemu-aarch64 -cpu neoverse-n1 -L %q %q "$@"\n' "$root" "$arm/tree/bin/$program" >"$arm/emulated/$program"
    chmod +x "$arm/emulated/$program"
  done
}

install_packages "${BUILD_PACKAGES[@]}" g++-aarch64-linux-gnu qemu-user
unpack_libraries
cmake --preset default -B "$arm/tree" --log-level=NOTICE --toolchain "$PWD/tests/arm/toolchain.cmake" \
  -DGAMMAD_BUILD_TESTS=ON -DGAMMAD_WITH_{CUDA,HIP,LEVEL_ZERO}=OFF >/dev/null

if [[ ${1-} == --daemon ]]; then
  emulated gammad gammactl reference_experiment
  # shellcheck disable=SC2016
  deploy/with-daemon.sh "$arm/emulated" sh -c '"$0/gammactl" devices && "$0/reference_experiment"' "$arm/emulated" | tee "$arm/log"
else
  emulated kernels_test
  # These compare bits. The others judge the accuracy of those same bits, which takes qemu many minutes.
  "$arm/emulated/kernels_test" --gtest_filter='*CpuTarget*:Narrow*:Philox*:Scripted*' | tee "$arm/log"
fi
grep -q NEON "$arm/log"

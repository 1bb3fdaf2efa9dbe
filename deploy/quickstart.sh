#!/usr/bin/env bash
# Installs what is missing, builds what a first result needs, and runs the reference
# experiment on the best devices present. See usage() for the options.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh
# Otherwise apt could swallow the commands that were pasted after this one.
exec </dev/null

INTEL=0x8086 NVIDIA=0x10de AMD=0x1002
# Tests describe other machines in a folder that stands for /.
system=${QUICKSTART_SYSTEM_ROOT-}
notes=()

usage() {
  cat >&2 <<EOF
Usage: $0 [--all | --rootless [OPTION...]]

With no option, it builds gammad and gammactl for this machine's CPU and GPUs.
  --all        Also builds gammad-run, the library, and the backends of GPUs that are not here.
  --rootless   Builds everything with deploy/conda/build.sh, which needs neither apt nor root,
               and passes on its options other than --into. This is the default without apt.
EOF
  exit 2
}

step() {
  printf '\n[%d/%d] %s\n' "$((++steps_begun))" "$step_count" "$1" >&2
}

# has_gpu VENDOR. PCI shows a card even before its driver is installed.
has_gpu() {
  # The classes of display controllers and of accelerators. Of AMD's, those with a screen cannot serve.
  local device classes='^0x(03|12)'
  [[ $1 != "$AMD" ]] || classes='^0x(0380|12)'
  [[ $1 != "$NVIDIA" || ! -e $system/dev/nvidiactl ]] || return 0
  for device in "$system"/sys/bus/pci/devices/*; do
    [[ -r $device/vendor && $(<"$device/vendor") == "$1" && $(<"$device/class") =~ $classes ]] && return 0
  done
  return 1
}

# may_be_hidden VENDOR. A sandbox may hide the PCI bus, and WSL hides the vendor behind /dev/dxg.
may_be_hidden() {
  # ROCm reaches a GPU only through this.
  [[ $1 != "$AMD" || -e $system/dev/kfd ]] || return 1
  [[ -e $system/dev/dxg ]] || ! compgen -G "$system/sys/bus/pci/devices/*/vendor" >/dev/null
}

# wants_backend OPTION VENDOR. An earlier build keeps the backends that it has.
wants_backend() {
  $everything || has_gpu "$2" || may_be_hidden "$2" || grep -qsx "$1:BOOL=ON" build/CMakeCache.txt
}

build_with_apt() {
  local package packages=() level_zero=ON cuda=ON hip=ON targets=(all)
  if ! $everything; then
    targets=(gammad gammactl reference_experiment)
    notes+=("Left out: gammad-run, and the library for C, C++ and Fortran.")
  fi
  if ! wants_backend GAMMAD_WITH_LEVEL_ZERO $INTEL; then
    level_zero=OFF
    notes+=("Left out: the backend for Intel GPUs, since this machine has none.")
  fi
  if ! wants_backend GAMMAD_WITH_CUDA $NVIDIA; then
    cuda=OFF
    notes+=("Left out: the backend for NVIDIA GPUs, since this machine has none.")
  fi
  if ! wants_backend GAMMAD_WITH_HIP $AMD; then
    hip=OFF
    notes+=("Left out: the backend for AMD's Instinct GPUs, since this machine has none.")
  fi
  $everything || notes+=("deploy/quickstart.sh --all adds what was left out.")
  for package in "${BUILD_PACKAGES[@]}"; do
    # LLVM is there only to compile the kernels: 15 for Intel GPUs, and 19 for AMD's.
    [[ $level_zero$package =~ ^OFF(libze-dev|.*-15)$ || $hip$package == OFF*-19 ]] || packages+=("$package")
  done

  step "Installing the Debian packages that are missing (up to a few minutes)"
  install_packages "${packages[@]}"

  step "Configuring (a few seconds)"
  cmake --preset default --log-level=NOTICE "-DGAMMAD_WITH_LEVEL_ZERO=$level_zero" "-DGAMMAD_WITH_CUDA=$cuda" \
    "-DGAMMAD_WITH_HIP=$hip" >/dev/null
  if [[ $cuda == ON ]] && ! grep -qs fatbin build/build.ninja; then
    if has_gpu $NVIDIA; then
      notes+=("WARNING: this machine has an NVIDIA GPU, and this build cannot use it.")
    fi
    notes+=("The backend for NVIDIA GPUs needs nvcc of CUDA 12 or later. To add it, put that on PATH and run this again.")
  fi

  step "Compiling (2 to 5 minutes on two cores; this machine has $(nproc))"
  cmake --build build --parallel "$(nproc)" --target "${targets[@]}"
}

everything=false steps_begun=0
if [[ ${1-} == --all ]]; then
  everything=true
  shift
fi

if [[ " $* " =~ \ (-h|--help|--into)\  ]]; then
  usage
elif [[ ${1-} == --rootless ]] || ! command -v apt-get >/dev/null; then
  [[ ${1-} != --rootless ]] || shift
  step_count=2
  step "Building with deploy/conda/build.sh, which needs neither apt nor root (several minutes)"
  deploy/conda/build.sh --into build-conda "$@"
  bin=build-conda/prefix/bin experiment=build-conda/prefix/libexec/gammad/reference_experiment
elif (($#)); then
  usage
else
  step_count=4
  build_with_apt
  bin=build/bin experiment=build/bin/reference_experiment
fi

step "Running the reference experiment on a private daemon (a few seconds)"
deploy/with-daemon.sh "$bin" sh -c "echo && $bin/gammactl devices && echo && $experiment"
echo
echo "Done in $SECONDS seconds. The programs are in $bin, and docs/tutorial.md shows how to use them."
((${#notes[@]} == 0)) || printf '%s\n' "${notes[@]}"

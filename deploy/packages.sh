# shellcheck shell=bash disable=SC2034
# What the project needs on Debian 12, and how its scripts install and build it.
# Source this file from the top of the checkout.

BUILD_PACKAGES=(
  g++ cmake ninja-build pkg-config
  libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc libabsl-dev
  libhwy-dev libspdlog-dev libcli11-dev nlohmann-json3-dev
  libboost-dev libhwloc-dev libssl-dev zlib1g-dev libtomlplusplus-dev prometheus-cpp-dev
  libze-dev clang-15 llvm-15 llvm-spirv-15
  clang-19 lld-19
)
TEST_PACKAGES=(
  ccache libgtest-dev libgmock-dev libbenchmark-dev librandom123-dev
  pocl-opencl-icd ocl-icd-opencl-dev intel-opencl-icd spirv-tools llvm-19 patchelf xz-utils git libnss-wrapper gfortran mpich libmpich-dev abigail-tools
  python3-venv python3-pytest python3-numpy python3-scipy python3-mpmath python3-grpcio python3-protobuf
  python3-prometheus-client python3-pytest-xdist python3-dev python3-matplotlib python3-torch python3-pyelftools openssl
  python3-dask python3-distributed python3-numba python3-pandas python3-sklearn
)
DOCS_PACKAGES=(
  python3-sphinx python3-myst-parser python3-breathe furo doxygen protobuf-compiler python3-protobuf python3-numpy
)
DEPLOY_PACKAGES=(
  slurmctld slurmd slurm-client munge systemd dpkg-dev file iproute2 strace bubblewrap python3-yaml
  prometheus environment-modules man-db libdrm-amdgpu1 libelf1 libnuma1
)
DEPLOY_PROGRAMS=(kubernetes-server etcd kubernetes-helm)
LINT_PACKAGES=(clang-format-15 clang-tidy-15 shellcheck)

# Installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so these must be installed already: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  if ! "${as_root[@]}" true; then
    echo "That needs root. deploy/quickstart.sh --rootless builds without it." >&2
    return 1
  fi
  "${as_root[@]}" apt-get update -qq
  # Of apt's report, this shows the size of the download and a line for each package.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive LC_ALL=C apt-get install -qy --no-install-recommends "${missing[@]}" \
    > >(sed -unE '/^(Need to get|Fetched|Setting up) /s/^/  /p' >&2)
}

# Installs into build/venv, which also sees Debian's Python packages.
install_python_packages() {
  [[ -x build/venv/bin/pip ]] || /usr/bin/python3 -m venv --system-site-packages build/venv
  build/venv/bin/pip install --quiet --disable-pip-version-check "$@"
}

# Installs those of conda-forge's packages that are missing into build/tools.
install_programs() {
  local package missing=() verb=install
  for package in "$@"; do
    compgen -G "build/tools/conda-meta/${package/=/-}[-.][0-9]*.json" >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  [[ -d build/tools/conda-meta ]] || verb=create
  micromamba "$verb" --quiet --yes --prefix "$PWD/build/tools" --override-channels --channel conda-forge "${missing[@]}"
}

say_time() { printf '%3d:%02d  %s\n' $(($2 / 60)) $(($2 % 60)) "$1"; }

# stage NAME COMMAND...
# Runs the command, in which set -e has no effect, and says how long it took, if it failed or took 3 seconds or more.
# So does the file GAMMAD_STAGE_TIMES.
stage() {
  local start=$SECONDS status=0 name=$1
  "${@:2}" || status=$?
  ((status == 0)) || name+=": FAILED"
  ((status == 0 && SECONDS - start < 3)) || say_time "$name" $((SECONDS - start)) | tee --append "${GAMMAD_STAGE_TIMES:-/dev/null}"
  return "$status"
}

# build PRESET [TARGET...]
build() {
  [[ $1 != tests ]] || install_python_packages 'nanobind>=2.4,<4' 'ml_dtypes==0.5.*' || return
  cmake --preset "$1" --log-level=NOTICE >/dev/null || return
  cmake --build build --parallel "$(nproc)" ${2:+--target} "${@:2}"
}

#!/usr/bin/env bash
# Builds gammad with conda-forge's toolchain and libraries. It needs no root.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
root=$(realpath "$here/../..")

usage() {
  cat <<END
Usage: $0 [OPTION...] [-- CMAKE_OPTION...]

  --into FOLDER             where everything goes; build-conda in the checkout by default
  --level-zero-headers DIR  the folder that holds level_zero/ze_api.h, if it is not
                            on CPATH or in the system's folders
  --without-level-zero      leaves Intel GPUs out
  --without-cuda            leaves NVIDIA GPUs out
  --without-hip             leaves AMD GPUs out
  --jobs N                  compilers at a time; by default the CPUs, up to 8

It makes FOLDER/prefix, and in FOLDER/dist a tarball of that and a wheel.
END
}

refuse() {
  echo "$0: $*" >&2
  exit 2
}

# Login nodes are shared.
into=$root/build-conda headers='' level_zero=ON cuda=ON hip=ON jobs=$(($(nproc) < 8 ? $(nproc) : 8))
while (($#)); do
  case $1 in
    --into | --level-zero-headers | --jobs) [[ ${2-} ]] || refuse "$1 needs a value" ;;&
    --into) into=$(realpath -m "$2") && shift ;;
    --level-zero-headers) headers=$(realpath -m "$2") && shift ;;
    --jobs) jobs=$2 && shift ;;
    --without-level-zero) level_zero=OFF ;;
    --without-cuda) cuda=OFF ;;
    --without-hip) hip=OFF ;;
    --help | -h) usage && exit ;;
    --) shift && break ;;
    *) refuse "there is no option $1; see --help" ;;
  esac
  shift
done
[[ $jobs =~ ^[1-9][0-9]*$ ]] || refuse "--jobs is $jobs; it must be a positive number"
[[ $into != *[[:space:],:\;]* ]] || refuse "conda's compilers cannot work in '$into'; name a plainer path with --into"
# Parts of the folder are replaced on each run.
[[ ! -e $into || -e $into/.gammad || -z $(ls -A "$into") ]] ||
  refuse "$into holds other files; name a new folder with --into"

find_headers() {
  local folder folders=("$headers")
  [[ $headers ]] || IFS=: read -ra folders <<<"${CPATH-}:${CPLUS_INCLUDE_PATH-}:/usr/local/include:/usr/include"
  for folder in "${folders[@]}"; do
    [[ $folder && -f $folder/level_zero/ze_api.h ]] && headers=$(realpath "$folder") && return
  done
  refuse "found no ${headers:+$headers/}level_zero/ze_api.h; load the site's module, name the folder with" \
    "--level-zero-headers, or leave Intel GPUs out with --without-level-zero"
}

# make_environment FILE FOLDER
make_environment() {
  local wanted=$into/$1
  sed "s/_linux-64 /_$platform /" "$here/$1" >"$wanted"
  [[ $level_zero == ON ]] || sed -i '/^  - .*[-=]15$/d' "$wanted"
  ! cmp -s "$wanted" "$2/$1" || return 0
  rm -rf "$2"
  # Otherwise the solver picks packages for this machine's C library.
  CONDA_OVERRIDE_GLIBC=$glibc "$conda" env create --quiet --yes --prefix "$2" --file "$wanted"
  cp "$wanted" "$2"
}

compile() {
  # The headers come alone, since their folder may also hold the site's C library's.
  mkdir -p "$into/include"
  [[ $level_zero == OFF ]] || ln -sfn "$headers/level_zero" "$into/include/level_zero"
  # conda's own specs would write the environment's path into every binary.
  "$CXX" -dumpspecs >"$into/specs"
  LDFLAGS="-specs=$into/specs -Wl,--as-needed" cmake -S "$root" -B "$tree" --preset default --log-level=NOTICE \
    -DCMAKE_PREFIX_PATH="$env" -DCMAKE_BUILD_RPATH="$env/lib" -DCMAKE_INSTALL_LIBDIR=lib \
    -DGAMMAD_BUILD_TESTS=OFF \
    -DGAMMAD_BUILD_PYTHON=ON -DPython_EXECUTABLE="$env/bin/python" -DGAMMAD_ABI3_HEADERS="$env/include/python3.12" \
    -DGAMMAD_WITH_CUDA="$cuda" -DCUDAToolkit_ROOT="$env" \
    -DGAMMAD_WITH_HIP="$hip" -DGAMMAD_HIP_CLANG="$into/amd/bin/clang-19" \
    -DGAMMAD_WITH_LEVEL_ZERO="$level_zero" -DLEVEL_ZERO_INCLUDE_DIR="$into/include" "$@" >/dev/null
  cmake --build "$tree"
}

pack() {
  rm -rf "$into"/{prefix,dist,scratch}
  mkdir "$into"/{prefix,dist,scratch}
  cpack --config "$tree/CPackConfig.cmake" -G TGZ -B "$into/scratch" >/dev/null
  tar -xf "$into"/scratch/*.tar.gz -C "$into/prefix" --strip-components=1
  "$here/check-symbols.sh" "$glibc" "$into/prefix"

  # In the same tree, so that nothing is compiled twice.
  python -m pip wheel --quiet --no-deps --no-index --no-build-isolation --wheel-dir "$into/scratch" \
    --config-settings build-dir="$tree" --config-settings wheel.py-api=cp312 "$root"
  python -m wheel unpack --dest "$into/scratch/wheel" "$into"/scratch/*.whl >/dev/null
  python "$here/graft.py" "$into"/scratch/wheel/* "$into/prefix/lib/gammad" "$glibc"
  "$here/check-symbols.sh" "$glibc" "$into"/scratch/wheel/*

  python -m wheel pack --dest-dir "$into/dist" "$into"/scratch/wheel/* >/dev/null
  mv "$into"/scratch/*.tar.gz "$into/dist"
  rm -rf "$into/scratch"
}

machine=$(uname -m)
case $machine in
  x86_64) platform=linux-64 ;;
  # Intel's GPUs come with no other CPU than x86-64.
  aarch64) platform=linux-aarch64 level_zero=OFF ;;
  *) refuse "this machine is a $machine; it builds on x86_64 and aarch64" ;;
esac
[[ $level_zero == OFF ]] || find_headers
# Their shell hooks define functions, which a script does not see, and these variables.
conda=$(type -P "${MAMBA_EXE:-micromamba}" mamba "${CONDA_EXE:-conda}" | head -n 1) || true
[[ $conda ]] || refuse "it needs micromamba, mamba or conda on PATH; none of them needs root"
glibc=$(sed -n 's/.*sysroot_linux-64 =//p' "$here/environment.yml")
env=$into/env tree=$into/tree
mkdir -p "$into"
touch "$into/.gammad"
make_environment environment.yml "$env"
[[ $hip == OFF ]] || make_environment amd.yml "$into/amd"

# What a site's modules set would mix its headers and libraries with conda-forge's.
unset CPATH {C,CPLUS}_INCLUDE_PATH {,LD_}LIBRARY_PATH LD_RUN_PATH {C,CPP,CXX,LD}FLAGS CMAKE_{ARGS,PREFIX_PATH} \
  PKG_CONFIG_PATH PYTHON{HOME,PATH} GCC_EXEC_PREFIX COMPILER_PATH CUDA_{HOME,PATH} NVCC_{PRE,AP}PEND_FLAGS
# A SYCL bridge is for the site's compiler to build, as `python -m gammad.sycl build` does.
unset GAMMAD_SYCL_PREFIXES
export PATH=$env/bin:$PATH PYTHONNOUSERSITE=1 CMAKE_BUILD_PARALLEL_LEVEL=$jobs
tools=$env/bin/$machine-conda-linux-gnu
export CC=$tools-gcc CXX=$tools-g++ OBJDUMP=$tools-objdump NVCC_CCBIN=$tools-g++
compile "$@"
pack

cat <<END

Built with gRPC $(pkg-config --modversion grpc++) and Protobuf $(pkg-config --modversion protobuf). Each can be moved or copied:
  programs and library  $into/prefix
  their tarball         $(echo "$into"/dist/*.tar.gz)
  wheel                 $(echo "$into"/dist/*.whl)
END

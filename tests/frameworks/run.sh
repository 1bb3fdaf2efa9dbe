#!/usr/bin/env bash
# Tests gammad.torch and gammad.jax in two environments, on a tree that tests/run.sh has built:
# `site` has the reference site's PyTorch, with Pyro, and `newest` has the newest PyTorch and JAX, on Python 3.12.
# `newest` also runs tests/analysis again, with the newest NumPy, Dask and their kin.
# They take about 12 GB, in build/frameworks. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=deploy/packages.sh
source deploy/packages.sh
# Importing PyTorch from its sources each time would take longer than the tests.
unset PYTHONDONTWRITEBYTECODE

# install NAME PYTHON PACKAGES...
install() {
  local venv=build/frameworks/$1
  [[ -x $venv/bin/pip ]] || "$2" -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile "${@:3}" \
    'numpy==2.4.*' 'scipy==1.17.*' 'mpmath==1.3.*' 'pytest==9.*'
}

# check NAME ARGUMENTS...
check() {
  OMP_NUM_THREADS=1 TORCHINDUCTOR_COMPILE_THREADS=1 TORCHINDUCTOR_CACHE_DIR=$PWD/build/frameworks/inductor-$1 \
    PYTHONPATH=$PWD/build/python "build/frameworks/$1/bin/python" -m pytest -p no:cacheprovider -p no:daemon_fixtures \
    "${@:2}" >"build/frameworks/$1.log" 2>&1
}

install_programs python=3.12
build tests _core _core_abi3
install site /usr/bin/python3 'torch==2.10.*' 'pyro-ppl==1.9.*'
install newest build/tools/bin/python3.12 'torch==2.16.*' 'jax==0.12.*' 'numpyro==0.22.*' \
  'dask[array,distributed]==2026.11.*' 'numba==0.68.*' 'pandas==3.1.*' 'scikit-learn==1.10.*' 'mpi4py==4.1.*' 'mpich==5.0.*'

status=0
check site tests/frameworks/test_{torch_*,pyro}.py "$@" &
site=$!
check newest tests/frameworks/test_{torch_*,jax*,xla,numpyro,mpi_example}.py tests/analysis "$@" || status=$?
wait "$site" || status=$?
tail --lines=+1 build/frameworks/{site,newest}.log
exit "$status"

#!/usr/bin/env bash
# run.sh [FOLDER]
# From the folder that pack.sh makes: runs the reference experiment, the conformance
# and delivery suites, the Python package and the benchmark on the GPUs that it finds, and leaves their
# logs in FOLDER. It needs no network, and it stops within 8 minutes.
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)
results=${1:-gammad-results}
mkdir -p "$results"
verdicts=()
[[ -d $here/bin ]] || tar -C "$here" -xf "$here/programs.tar.xz" || exit

# step NAME SECONDS COMMAND...
step() {
  local name=$1 limit=$2 verdict=passed
  shift 2
  limit=$((limit < 465 - SECONDS ? limit : 465 - SECONDS))
  if ((limit < 1)); then
    verdicts+=("$name: FAILED to start, for lack of time")
    return
  fi
  echo "== $name"
  timeout --kill-after=5 "$limit" "$@" 2>&1 | tee "$results/$name.log" || verdict=FAILED
  verdicts+=("$name: $verdict")
}

# shellcheck disable=SC2016
step reference 60 "$here/with-daemon.sh" "$here/bin" \
  sh -c '"$0/gammactl" devices && "$0/reference_experiment"' "$here/bin"
if grep -q 'The daemon is degraded' "$results/reference.log"; then
  verdicts+=("self-test: FAILED on a GPU")
elif ! grep -Eq '^(cuda|hip|ze):[0-9]+ +healthy' "$results/reference.log"; then
  verdicts+=("no GPU was found, so all of this ran on the CPU alone")
fi

# The self-test has covered every device. The suite takes the first of each kind.
devices=$(awk -F'[: ]' '$1 ~ /^(cuda|hip|ze|cpu)$/ && !seen[$1]++ { print $1 ":" $2 }' "$results/reference.log" | paste -sd,)
step conformance 90 env GAMMAD_CONFORMANCE_DEVICES="$devices" "$here/bin/gammad_conformance" --gtest_brief=1
step in-process 60 "$here/bin/gammad_in_process" --gtest_brief=1
examples=()
grep -Eq '^cuda:0 +healthy' "$results/reference.log" && examples+=(cuda_simulation cuda_particles)
grep -Eq '^ze:0 +healthy' "$results/reference.log" && examples+=(level_zero_simulation)
# shellcheck disable=SC2016
step delivery 90 "$here/with-daemon.sh" "$here/bin" \
  sh -ec '"$0/gammad_delivery" --gtest_brief=1; for example; do "$0/$example"; done' "$here/bin" "${examples[@]}"
if PYTHONPATH=$here/python python3 -c "import gammad"; then
  step python 60 "$here/with-daemon.sh" "$here/bin" python3 "$here/python/check_python.py"
  if grep -Eq '^cuda:0 +healthy' "$results/reference.log"; then
    step device-header 30 python3 "$here/python/device_cases.py" "$here/bin/gammad_device_header" gpu
  fi
  # Each line has a library, its device, and an expression that is true if it has that. AMD's GPUs are cuda too.
  while read -r library device usable; do
    if python3 -c "import $library as m; assert $usable" 2>/dev/null; then
      step "$library-$device" 60 python3 "$here/python/check_arrays.py" "$library" "$device" </dev/null
      [[ $library != cupy ]] || step in-process-benchmark 90 python3 "$here/python/in_process.py" </dev/null
      [[ $library != cupy ]] || step family-benchmark 120 python3 "$here/python/family.py" </dev/null
      if [[ $library == torch ]]; then
        step "gammad.torch-$device" 60 python3 "$here/python/check_torch.py" "$device" </dev/null
        step "gammad.torch-$device-benchmark" 60 python3 "$here/python/benchmark.py" torch "$device" </dev/null
      fi
    else
      verdicts+=("$library on $device: skipped, for lack of either")
    fi
  done <<'LIBRARIES'
cupy cuda m.cuda.is_available()
torch cuda m.cuda.is_available()
torch xpu m.xpu.is_available()
dpnp gpu m.empty(1, device='gpu').size
LIBRARIES
  if python3 -c 'import jax; jax.devices("cuda")' 2>/dev/null; then
    step gammad.jax 60 python3 "$here/python/check_jax.py" cuda
  else
    verdicts+=("jax on cuda: skipped, for lack of either")
  fi
else
  verdicts+=("python: FAILED to import the package, which needs NumPy and Python 3.11 or later")
fi
# The GPUs' cases and their peers'. Of 1e10 samples, only the moments come back in time.
cases=${BENCHMARK_FILTER:-'^(constant|cupy|jax|pytorch-gpu|(cuda|hip|ze):[0-9]+(-kernel|/(co(py|unt/1e(0|10/m))|[^c])))'}
step benchmark 260 "$here/bin/gammad_bench" --benchmark_repetitions=3 --benchmark_filter="$cases" \
  --json="$results/benchmark.json"

if grep -Eq '^cuda:[0-9]+ +healthy' "$results/reference.log" && command -v compute-sanitizer >/dev/null; then
  for tool in memcheck racecheck; do
    step "$tool" 40 env GAMMAD_CONFORMANCE_DEVICES=cuda:0 compute-sanitizer --tool "$tool" --error-exitcode 1 \
      "$here/bin/gammad_conformance" --gtest_brief=1 --gtest_filter='*Any*native:*MainLoop*native'
  done
else
  verdicts+=("compute-sanitizer: skipped, for lack of it or of an NVIDIA GPU")
fi
echo "== verdicts"
printf '%s\n' "${verdicts[@]}" | tee "$results/verdicts.log"
! grep -q FAILED "$results/verdicts.log"

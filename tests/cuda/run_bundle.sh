#!/usr/bin/env bash
# The `run` of a bundle: run [ORDER [TILE [TASKS]]]. A part that fails does not stop the others.
# RONDO_TEST_CASES chooses other cases for the first part, in Catch2's syntax.
set -uo pipefail
here=$(dirname "$(readlink -f "$0")")

# cuBLAS and cuSOLVER may come from the toolkit, or from pip, as PyTorch's do.
folders=$(python3 -c 'import glob, nvidia
print(*(lib for root in nvidia.__path__ for lib in glob.glob(root + "/*/lib")), sep=":")' 2>/dev/null)
export LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}${folders:+:$folders}:/usr/local/cuda/lib64
export RONDO_TEST_PTX=$here/kernels.ptx OPENBLAS_NUM_THREADS=1

failed=()
# part NAME SECONDS COMMAND...: the limits add up to less than ten minutes.
part() {
  echo "== $1"
  timeout --kill-after 2 "${@:2}" || failed+=("$1")
}

part tests 180 "$here/rondo_devices_cuda" "${RONDO_TEST_CASES-~[stand_in]~[sticky]}"
part "a fault in a kernel" 20 "$here/rondo_devices_cuda" '[sticky]'
part "cholesky --gpu" 60 "$here/cholesky" --gpu "${@:1:2}"
part benchmarks 300 "$here/rondo_bench_cuda" "$@"

if ((${#failed[@]} > 0)); then
  printf 'FAILED: %s\n' "${failed[@]}" >&2
  exit 1
fi
echo "All parts passed."

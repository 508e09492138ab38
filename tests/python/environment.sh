# shellcheck shell=bash
# Sourced from the repository's root, after examples/support/install.sh.

python_folder=$PWD/build-python

# Prints an interpreter that has PyTorch. Debian's build is for the CPU alone; pip's is nine times
# its size, so only CI falls back on that.
need_torch() {
  if apt-cache show python3-torch >/dev/null 2>&1; then
    need_packages python3-pytest python3-torch && echo "${system_python:?}"
  elif [[ ${CI-} == true || -e $python_folder/bin/torchrun ]]; then
    need_python torch && echo "$python_folder/bin/python"
  else
    return 1
  fi
}

# skip_python_tests REASON
skip_python_tests() {
  echo "Skipping $1." >&2
  [[ ${CI-} != true ]] || { echo "CI skips no test." >&2 && exit 1; }
}

# Sets the array python_options, for CMake.
prepare_python_tests() {
  local python='' torch=''
  if need_python -r tests/python/requirements.txt; then
    python=$python_folder/bin/python
    if [[ ${RONDO_TEST_TORCH-} != no ]]; then
      torch=$(need_torch) || skip_python_tests "the PyTorch test: build-python has no torch"
    fi
  else
    skip_python_tests "the Python binding: it needs Python 3.10 or later, with venv and pip"
  fi
  # shellcheck disable=SC2034 # The caller uses it.
  python_options=(-DRONDO_PYTHON="$python" -DRONDO_TORCH_PYTHON="$torch")
}

# shellcheck shell=bash
# Sourced by `run` and by the benchmark, once they have set `root`. It reports on stderr.

# shellcheck source=examples/support/install.sh
source "${root:?}/examples/support/install.sh"

build=$root/build-decode
python_folder=$build/venv
python=$python_folder/bin/python

# build_decode [TARGET...]: builds the binding, the plugin and those, and lets `python` find them.
build_decode() {
  if ! need_python -r "$root/examples/decode/requirements.txt"; then
    echo "The decode example needs Python 3.10 or later, and its packages from pip." >&2
    return 1
  fi
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DBUILD_TESTING=OFF -DRONDO_BUILD_BENCHMARKS=ON -DRONDO_EXAMPLES=decode \
    -DRONDO_PYTHON="$python" >/dev/null
  cmake --build "$build" --target rondo_python decode_plugin "$@" >&2
  export PYTHONPATH=$build/python:$root/examples/decode
  export DECODE_PLUGIN=$build/examples/decode/decode.so
}

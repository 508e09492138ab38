#!/usr/bin/env bash
# make_bundle.sh BUILD BUNDLE: gathers the GPU programs of a build, with the libraries that they
# load, into a folder that can be carried to another machine.
set -euo pipefail
build=$1 bundle=$2
programs=("$build"/tests/cuda/rondo_{devices,bench}_cuda "$build/examples/cholesky/cholesky")

mkdir -p "$bundle/lib"
install --strip "${programs[@]}" "$bundle"
install "$(dirname "$0")/run_bundle.sh" "$bundle/run"
# The C and C++ runtimes must be the other machine's own, since its driver uses them too.
ldd "${programs[@]}" |
  awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ { print $3 }' | sort -u |
  xargs install --strip --target-directory "$bundle/lib"

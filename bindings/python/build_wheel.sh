#!/usr/bin/env bash
# Builds a manylinux wheel in build-wheel/dist. It carries libffi and cJSON, so it needs no system
# package. It runs where the C library is as new as this machine's, and leaves pods out, since they
# need the MPI of the machine that they run on. PYTHON names another interpreter to build it for.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck source=examples/support/install.sh
source examples/support/install.sh

folder=build-wheel
python_folder=$PWD/$folder/tools
need_packages cmake g++ libcjson-dev libffi-dev ninja-build
need_python auditwheel patchelf

rm -rf "$folder/plain" "$folder/dist" "$folder/licenses"
mkdir "$folder/licenses"
cp LICENSE "$folder/licenses/"
cp /usr/share/doc/libcjson-dev/copyright "$folder/licenses/cJSON"
cp /usr/share/doc/libffi-dev/copyright "$folder/licenses/libffi"

"${PYTHON:-$python_folder/bin/python}" -m pip wheel --no-deps --wheel-dir "$folder/plain" \
  --config-settings cmake.define.RONDO_MPI=OFF \
  --config-settings "wheel.license-files=$folder/licenses/*" .
PATH=$python_folder/bin:$PATH auditwheel repair --wheel-dir "$folder/dist" "$folder"/plain/*.whl

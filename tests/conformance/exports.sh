#!/usr/bin/env bash
# exports.sh LIBRARY HEADER_FOLDER: the library exports rondo_* functions that a header declares,
# nothing else, and has a versioned SONAME.
set -euo pipefail
library=$1 headers=$2

# Type A is the version node.
symbols=$(nm --dynamic --defined-only "$library" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }')
status=0
for symbol in $symbols; do
  if [[ $symbol != rondo_* ]] || ! grep -rqw -- "$symbol" "$headers"; then
    echo "exported by accident: $symbol"
    status=1
  fi
done
if ! grep -qx rondo_status_name <<<"$symbols"; then
  echo "rondo_status_name is not exported"
  status=1
fi
if ! grep -Eq 'SONAME.*\.so\.[0-9]+\]' <<<"$(readelf --dynamic "$library")"; then
  echo "no versioned SONAME"
  status=1
fi
exit "$status"

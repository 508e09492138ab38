#!/usr/bin/env bash
# Rewrites the files core_*, after a file of the core was added or removed. With --check, it only
# fails if they would change.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake -S embedded -B "$scratch/build" -DOUTPUT="$scratch" >/dev/null

if [[ ${1-} != --check ]]; then
  rm -f core_*
  cp "$scratch"/core_* .
elif ! diff <(tail -n +1 core_*) <(cd "$scratch" && tail -n +1 core_*); then
  echo "The core's files have changed: run bindings/go/regenerate.sh" >&2
  exit 1
fi

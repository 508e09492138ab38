#!/usr/bin/env bash
# headers.sh C_COMPILER CXX_COMPILER INCLUDE_FOLDER: each C header compiles alone, and twice over.
set -euo pipefail
cc=$1 cxx=$2 include=$3
strict=(-fsyntax-only -pedantic-errors -Wall -Wextra -Wundef -Wshadow -Werror "-I$include")

compile() {
  local name=$1 program
  shift
  program=$(printf '#include <rondo/%s>\n' "$name" "$name")$'\nint main(void) { return 0; }'
  "$cc" -x c -std=c99 -Wstrict-prototypes "${strict[@]}" "$@" - <<<"$program"
  "$cxx" -x c++ -std=c++11 "${strict[@]}" "$@" - <<<"$program"
}

for header in "$include"/rondo/*.h; do compile "${header##*/}"; done
compile plugin.h -DRONDO_PLUGIN=1

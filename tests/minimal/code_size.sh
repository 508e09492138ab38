#!/usr/bin/env bash
# code_size.sh C_COMPILER ARCHIVE: all of the archive links with a plain `cc -static`, and adds under
# 150 KiB of code to a program that starts a thread. That counts all it pulls from the C library but
# pthread_create, whose cost is the C library's own affair, and is printed beside it.
set -euo pipefail
compiler=$1 archive=$2
limit=$((150 * 1024))

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
echo 'int main(void) { return 0; }' >"$work/main.c"

code_bytes() {
  "$compiler" -static -o "$work/program" "$work/main.c" "$@" -pthread &&
    size "$work/program" | awk 'NR == 2 { print $1 }'
}
empty=$(code_bytes)
threaded=$(code_bytes -Wl,--undefined=pthread_create)
whole=$(code_bytes -Wl,--whole-archive "$archive" -Wl,--no-whole-archive)
added=$((whole - threaded))
echo "the library adds $added bytes (limit $limit), or $((whole - empty)) with pthread_create"
((added > 0 && added < limit))

symbols=$(nm "$archive" 2>/dev/null)
if grep -E ' (_ZT[IS]|__gxx_personality|__cxa_|(dlopen|fopen|fork|posix_spawn)$)' <<<"$symbols"; then
  echo "the library should have none of the above"
  exit 1
fi

#!/usr/bin/env bash
# code.sh ARCHIVE LIMIT_KIB FLAGS: the whole library, with all that it takes from newlib and
# libgcc, is within the limit. It needs no heap, system call, thread pointer or 64-bit atomic.
set -euo pipefail
archive=$1 limit=$(($2 * 1024)) data_limit=1024
read -r -a flags <<<"$3"

program=$(mktemp)
trap 'rm -f "$program"' EXIT

arm-none-eabi-gcc "${flags[@]}" -nostartfiles -o "$program" \
  -Wl,--entry=0,--defsym=rondo_bare_board=0 -Wl,--whole-archive "$archive" -Wl,--no-whole-archive
read -r code data zeroed _ < <(arm-none-eabi-size "$program" | tail -n 1)
echo "$code bytes of code and constants (limit $limit)"
echo "$((data + zeroed)) bytes of static data"
((code > 0 && code <= limit && data + zeroed <= data_limit))

allowed='mem(cpy|move|set|cmp|chr)|str(len|cmp)|__aeabi_u?[il]div(mod)?|__(ctz|clz|popcount)[sd]i2'
allowed+='|__aeabi_([fd][a-z0-9]+|u?[il]2[fd])' # Reductions of floats.
if arm-none-eabi-nm --undefined-only --format=just-symbols "$archive" |
  grep -Ev "^($allowed|rondo_bare_board|rondo_default_ring_sizes|.*:|)$"; then
  echo "the library should need none of the above"
  exit 1
fi
if arm-none-eabi-objdump --disassemble "$archive" | grep -E '\s(ldrexd|strexd|mrc)\s'; then
  echo "the library should have no 64-bit atomic, and read no thread pointer"
  exit 1
fi

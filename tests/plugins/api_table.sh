#!/usr/bin/env bash
# api_table.sh LIBRARY API_HEADER: rondo_api has every exported function, and its rows never move.
set -euo pipefail
library=$1 header=$2

# Exported functions that are kept from plugins on purpose, each with its reason.
excluded=(
  # The table is part of every static link, and these would make each one need cJSON.
  rondo_call_config_from_json rondo_call_config_to_json rondo_call_config_destroy
  rondo_layout_from_json rondo_layout_to_json
)

rows=$(sed -nE 's/^ *(F\([^,]+, *|V\()([a-z0-9_]+),.*/rondo_\2/p' "$header")
exported=$(nm --dynamic --defined-only "$library" | awk '$2 == "T" { sub(/@.*/, "", $3); print $3 }')
grep -qx rondo_submit <<<"$exported"

status=0
for function in $exported; do
  if ! grep -qx "$function" <<<"$rows" && [[ " ${excluded[*]} " != *" $function "* ]]; then
    echo "$function is exported: add it at the end of RONDO_API_FUNCTIONS in $header"
    status=1
  fi
done

pinned=$(dirname "$0")/api_table.txt
if ! diff "$pinned" - <<<"$(head -n "$(wc -l <"$pinned")" <<<"$rows")"; then
  echo "rows of RONDO_API_FUNCTIONS have moved, which breaks the plugins built before"
  status=1
fi
exit "$status"

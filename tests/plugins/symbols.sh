#!/usr/bin/env bash
# symbols.sh PLUGIN: it exports its entry point, and needs nothing of Rondo's.
set -euo pipefail

defined=$(nm --dynamic --defined-only "$1")
grep -qw rondo_plugin_v1 <<<"$defined"
needed=$(nm --dynamic --undefined-only "$1" && readelf --dynamic "$1" | sed -n /NEEDED/p)
if grep rondo_ <<<"$needed"; then
  echo "the plugin depends on the above"
  exit 1
fi

#!/usr/bin/env bash
# Rewrites the declarations, and the list that the layout test reads, from include/rondo.
set -euo pipefail
cd "$(dirname "$0")/../../.."
# shellcheck source=examples/support/install.sh
source examples/support/install.sh
need_packages bindgen libclang-dev

declarations=bindings/rust/rondo-sys/src/generated.rs
layouts=bindings/rust/rondo-sys/tests/declarations/layouts.rs
notice='// Written by regenerate.sh from the C headers. Do not edit.'

# Statuses get the type that functions return, other constants that of the fields that hold them.
{
  echo "$notice"
  bindgen include/rondo/rondo.h --allowlist-function 'rondo_.*' --allowlist-type 'rondo_.*' \
    --allowlist-var 'RONDO_.*' --no-doc-comments --no-layout-tests --disable-header-comment \
    --size_t-is-usize --with-derive-default --use-core --ctypes-prefix ::core::ffi -- -Iinclude |
    sed -E -e '/^pub const RONDO_OK:/,/^pub type/s/_bindgen_ty_[0-9]+ = ([0-9])/rondo_status = \1/' \
      -e '/^pub type _bindgen_ty_/d' -e 's/_bindgen_ty_[0-9]+ = -/i32 = -/; s/_bindgen_ty_[0-9]+/u32/'
} >"$declarations"

{
  echo "$notice"
  echo 'layouts! {'
  awk '/^pub struct/ { name = $3; fields = "" }
       name && /^    pub [a-z_0-9]+:/ { sub(":", "", $2); fields = fields " " $2 }
       name && /^}/ { if (fields) print "    " name " {" fields " }"; name = "" }' "$declarations"
  echo '}'
} >"$layouts"
rustfmt --edition 2021 "$declarations"

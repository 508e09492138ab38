# shellcheck shell=bash
# Sourced after examples/support/install.sh, by the scripts that run Cargo.

has_rust() {
  local version
  version=$(cargo --version 2>/dev/null) || return 1
  [[ $version =~ \ 1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 81))
}

# Debian packages a toolchain newer than its release's under names that end in -web.
rust_package() {
  if apt-cache show "$2" >/dev/null 2>&1; then echo "$2"; else echo "$1"; fi
}

# need_rust: installs Cargo if it is missing or too old, and fails if it still is.
need_rust() {
  has_rust || need_packages "$(rust_package cargo cargo-web)" || true
  has_rust
}

need_rust_linters() {
  need_rust
  if cargo clippy --version >/dev/null 2>&1 && cargo fmt --version >/dev/null 2>&1; then return; fi
  if command -v rustup >/dev/null; then
    rustup component add clippy rustfmt
  else
    need_packages "$(rust_package rust-clippy rust-web-clippy)" "$(rust_package rustfmt rustfmt-web)"
  fi
}

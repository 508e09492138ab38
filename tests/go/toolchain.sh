# shellcheck shell=bash
# Sourced from the repository's root, after examples/support/install.sh.

has_usable_go() {
  [[ $(go version 2>/dev/null) =~ go1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 23))
}

# Puts Go 1.23 or later on the PATH, installing it if need be. Fails if it cannot.
need_go() {
  local folder package own=$PWD/build-go-toolchain
  for folder in "" /usr/local/go /usr/lib/go-1.* "$own"; do
    PATH=${folder:+$folder/bin:}$PATH has_usable_go || continue
    PATH=${folder:+$folder/bin:}$PATH
    return 0
  done

  package=$(apt-cache pkgnames golang-1. 2>/dev/null |
    grep -E '^golang-1\.(2[3-9]|[3-9][0-9])-go$' | sort | tail -n 1) || true
  if [[ $package ]] && need_packages "$package"; then
    PATH=/usr/lib/go-${package//[^0-9.]/}/bin:$PATH
  elif command -v micromamba >/dev/null; then
    echo "Installing Go with micromamba into $own" >&2
    micromamba create --quiet --yes --prefix "$own" --channel conda-forge 'go-nocgo>=1.23' >&2
    PATH=$own/bin:$PATH
  fi
  has_usable_go
}

# use_headers FOLDER: Go's build cache sees neither C headers nor pkg-config's answer, but does see
# these flags. Without optimisation, the many small C files of cgo compile sooner.
use_headers() {
  local sum
  sum=$(cat - "$1"/rondo/*.h <<<"$1" | cksum)
  export CGO_ENABLED=1 CC=${CC:-cc} CGO_CFLAGS="-O0 -DRONDO_HEADERS_SUM=${sum%% *}"
}

# Runs gofmt and go vet, which link nothing, and checks that the package lists the core's files.
lint_go() {
  local unformatted tags
  unformatted=$(gofmt -l bindings/go)
  if [[ $unformatted ]]; then
    echo "gofmt would change: $unformatted"
    return 1
  fi
  need_packages cmake g++ libcjson-dev libffi-dev make
  bindings/go/regenerate.sh --check
  use_headers "$PWD/include"
  for tags in rondo_installed rondo_installed,rondo_sim; do
    # The variant is that of the tests, so that both share one compiled standard library.
    PKG_CONFIG=true CGO_CFLAGS="$CGO_CFLAGS -I$PWD/include" GOEXPERIMENT=cgocheck2 \
      go -C bindings/go vet -race -tags "$tags" ./...
  done
}

# For a build with the core compiled in. Go's build cache does not see the core's files either.
use_core() {
  local sum
  sum=$(find include platform src bindings/go/embedded -type f -print0 | sort -z | xargs -0 cat | cksum)
  export CGO_ENABLED=1 CGO_CPPFLAGS="-DRONDO_CORE_SUM=${sum%% *}"
}

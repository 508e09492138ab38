# shellcheck shell=bash
# Sourced by the examples that need only the shared library, once `root` is set.

# Sets `library` to $RONDO_LIBRARY, or else builds it.
find_library() {
  library=${RONDO_LIBRARY-}
  [[ -z $library ]] || return 0
  local build=${root:?}/build-examples
  cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DBUILD_TESTING=OFF >/dev/null
  cmake --build "$build" --target rondo_onboard >&2
  library=$build/platform/librondo_onboard.so
}

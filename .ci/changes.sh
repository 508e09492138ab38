# shellcheck shell=bash
# Sourced from the repository's root. Tells which files have changed since everything last passed.
#
# The base is the commit named in .ci/checked, never a branch: in a fresh clone, origin/main may be
# HEAD itself, which would hide every change. An older base only makes more run.

# Sets `base`, or leaves it empty if everything must run: where the commit is not in this clone, or
# where the checks themselves have changed.
find_base() {
  base=$(git rev-parse --quiet --verify "$(cat .ci/checked)^{commit}" 2>/dev/null) || base=''
  if [[ $base ]] && has_changed .ci ':!.ci/checked' examples/support tests/support/packages.sh; then
    base=''
  fi
}

# changed_files PATHSPEC...: those that differ from the base, committed or not, each ended by a zero
# byte. Deleted files are among them.
changed_files() {
  git diff -z --name-only --no-renames "$base" -- "$@" &&
    git ls-files -z --others --exclude-standard -- "$@"
}

# has_changed PATHSPEC...: also true if there is no base, or if git cannot tell.
has_changed() {
  local bytes
  [[ -z $base ]] || ! bytes=$(set -o pipefail && changed_files "$@" | wc -c) || ((bytes > 0))
}

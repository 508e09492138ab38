# shellcheck shell=bash
# Sourced by the project's scripts, to install what they need on Debian or Ubuntu.

# need_packages PKG...: installs those that are missing, and says so first.
need_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "No apt-get here; assuming that the equivalents of these are installed: $*" >&2
    return 0
  fi

  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f='${db:Status-Status} ' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID == 0)); then
    echo "Installing with apt-get: ${missing[*]}" >&2
  elif command -v sudo >/dev/null; then
    echo "Installing with sudo apt-get: ${missing[*]}" >&2
    apt=(sudo "${apt[@]}")
  else
    echo "Packages are missing and there is no sudo. As root: apt-get install ${missing[*]}" >&2
    return 1
  fi
  # One unreachable source fails the update, though the others may hold all that is needed.
  "${apt[@]}" update >&2 || echo "apt-get update failed; trying the lists at hand." >&2
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

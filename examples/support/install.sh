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

# The system's interpreter comes first, since it is the one that sees a packaged PyTorch.
system_python=$(PATH=/usr/bin:$PATH command -v python3) || true

# need_python PIP_ARGUMENT...: makes $python_folder a virtual environment with those packages.
need_python() {
  need_packages python3-dev python3-venv || return
  "$system_python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' || return
  [[ -x ${python_folder:?}/bin/pip ]] || "$system_python" -m venv "$python_folder" || return
  local pip=("$python_folder/bin/pip" install --quiet --disable-pip-version-check --no-compile)
  "${pip[@]}" --no-index "$@" 2>/dev/null && return
  echo "Installing with pip into $python_folder: $*" >&2
  "${pip[@]}" "$@" >&2
}

# shellcheck shell=bash
# Sourced after examples/support/install.sh.

# What every preset with tests needs.
need_test_packages() {
  local packages=(
    abigail-tools
    binutils
    catch2
    cmake
    dpkg-dev
    file
    g++
    gfortran
    libcjson-dev
    libffi-dev
    liblapacke-dev
    libopenblas-dev
    libopenmpi-dev
    locales
    ninja-build
    openmpi-bin
    pkg-config
    python3-numpy
  )
  # From version 3 on, Catch2 is packaged under another name.
  if apt-cache show libcatch2-dev >/dev/null 2>&1; then packages+=(libcatch2-dev); fi
  need_packages "${packages[@]}"
}

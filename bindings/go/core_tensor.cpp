// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/tensor/box.cpp"
#include "../../src/tensor/overlap.cpp"
#include "../../src/tensor/reduction.cpp"
#include "../../src/tensor/tensor.cpp"

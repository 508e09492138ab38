// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/ring/block_list.cpp"
#include "../../src/ring/heap.cpp"

// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/memory/block_table.cpp"
#include "../../src/memory/buffer_pool.cpp"
#include "../../src/memory/overlap_index.cpp"
#include "../../src/memory/piece_table.cpp"
#include "../../src/memory/residency.cpp"
#include "../../src/memory/residency_buffers.cpp"
#include "../../src/memory/spaces.cpp"
#include "../../src/memory/view_table.cpp"

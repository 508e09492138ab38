// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/nested/nested_checks.cpp"
#include "../../src/nested/nested_domain.cpp"
#include "../../src/nested/nested_executor.cpp"
#include "../../src/nested/nested_heap.cpp"
#include "../../src/nested/nested_memory.cpp"
#include "../../src/nested/nested_reductions.cpp"
#include "../../src/nested/nested_scopes.cpp"
#include "../../src/nested/nested_task.cpp"
#include "../../src/nested/nested_window.cpp"

// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/config/config_json.cpp"
#include "../../src/config/ring_sizes.cpp"
#include "../../src/config/thread_options.cpp"

// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/base/json.cpp"
#include "../../src/base/json_names.cpp"
#include "../../src/base/json_scan.cpp"
#include "../../src/base/json_source.cpp"
#include "../../src/base/json_values.cpp"
#include "../../src/base/status.cpp"

// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/child/children_factory.cpp"
#include "../../src/child/chip_server.cpp"
#include "../../src/child/lost_writes.cpp"
#include "../../src/child/order_runner.cpp"
#include "../../src/child/rank_server.cpp"

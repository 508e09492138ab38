// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/collective/exchange.cpp"
#include "../../src/collective/fan.cpp"
#include "../../src/collective/group.cpp"
#include "../../src/collective/rank_part.cpp"
#include "../../src/collective/submit.cpp"

// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed && !rondo_sim

#include "core_settings.h"
#include "../../platform/onboard/identity.cpp"
#include "../../platform/onboard/launch.cpp"

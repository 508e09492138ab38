// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../platform/onboard/affinity.cpp"
#include "../../platform/onboard/caller.cpp"
#include "../../platform/onboard/float_mode.cpp"
#include "../../platform/onboard/openmp.cpp"
#include "../../platform/onboard/process.cpp"
#include "../../platform/onboard/spawn.cpp"
#include "../../platform/onboard/thread.cpp"

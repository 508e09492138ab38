// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed && !rondo_sim

#include "core_settings.h"
#include "../../platform/onboard/chip.cpp"
#include "../../platform/onboard/cores.cpp"
#include "../../platform/onboard/placement.cpp"
#include "../../platform/onboard/run_gate.cpp"
#include "../../platform/onboard/unmodelled.cpp"

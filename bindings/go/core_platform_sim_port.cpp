// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed && rondo_sim

#include "core_settings.h"
#include "../../platform/sim/access_check.cpp"
#include "../../platform/sim/blocks.cpp"
#include "../../platform/sim/chip.cpp"
#include "../../platform/sim/coroutine.cpp"
#include "../../platform/sim/devices.cpp"
#include "../../platform/sim/devices_streams.cpp"
#include "../../platform/sim/events.cpp"
#include "../../platform/sim/options.cpp"
#include "../../platform/sim/poison.cpp"
#include "../../platform/sim/run.cpp"
#include "../../platform/sim/scope_check.cpp"
#include "../../platform/sim/snapshot.cpp"

// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/worker/concurrent_calls.cpp"
#include "../../src/worker/concurrent_order.cpp"
#include "../../src/worker/concurrent_runs.cpp"
#include "../../src/worker/cycles.cpp"
#include "../../src/worker/drivers.cpp"
#include "../../src/worker/engine.cpp"
#include "../../src/worker/memory.cpp"
#include "../../src/worker/run_record.cpp"
#include "../../src/worker/run_slot.cpp"
#include "../../src/worker/started_runs.cpp"
#include "../../src/worker/turns.cpp"
#include "../../src/worker/waits.cpp"
#include "../../src/worker/worker.cpp"

// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/worker/async_run.cpp"
#include "../../src/worker/cycles.cpp"
#include "../../src/worker/engine.cpp"
#include "../../src/worker/memory.cpp"
#include "../../src/worker/turns.cpp"
#include "../../src/worker/worker.cpp"

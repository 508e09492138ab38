// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/scheduler/active_call.cpp"
#include "../../src/scheduler/boards.cpp"
#include "../../src/scheduler/completion.cpp"
#include "../../src/scheduler/deferral.cpp"
#include "../../src/scheduler/finish.cpp"
#include "../../src/scheduler/gangs.cpp"
#include "../../src/scheduler/idle.cpp"
#include "../../src/scheduler/modelled_cores.cpp"
#include "../../src/scheduler/released_tasks.cpp"
#include "../../src/scheduler/run_state.cpp"
#include "../../src/scheduler/scheduler.cpp"
#include "../../src/scheduler/start.cpp"
#include "../../src/scheduler/ticket_heap.cpp"

// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/replay/call_log.cpp"
#include "../../src/replay/graph_compiler.cpp"
#include "../../src/replay/heap_blocks.cpp"
#include "../../src/replay/lane_planner.cpp"
#include "../../src/replay/lanes.cpp"
#include "../../src/replay/prefix_reads.cpp"
#include "../../src/replay/recording_cache.cpp"
#include "../../src/replay/recording_log.cpp"
#include "../../src/replay/replay_choice.cpp"
#include "../../src/replay/replay_key.cpp"
#include "../../src/replay/replayer.cpp"
#include "../../src/replay/second_inference.cpp"
#include "../../src/replay/static_run.cpp"
#include "../../src/replay/verification.cpp"
#include "../../src/replay/view_anchors.cpp"
#include "../../src/replay/view_numbers.cpp"

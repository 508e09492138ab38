// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/trace/args_dump.cpp"
#include "../../src/trace/clock.cpp"
#include "../../src/trace/graph_files.cpp"
#include "../../src/trace/heap_rehearsal.cpp"
#include "../../src/trace/output.cpp"
#include "../../src/trace/recorder.cpp"
#include "../../src/trace/ring_files.cpp"
#include "../../src/trace/ring_needs.cpp"
#include "../../src/trace/run_spans.cpp"
#include "../../src/trace/span_log.cpp"
#include "../../src/trace/task_graph.cpp"
#include "../../src/trace/tracer.cpp"

// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/device/chip_devices.cpp"
#include "../../src/device/chooser.cpp"
#include "../../src/device/device_executor.cpp"
#include "../../src/device/device_space.cpp"
#include "../../src/device/device_work.cpp"
#include "../../src/device/fused_graph.cpp"
#include "../../src/device/placed_recording.cpp"
#include "../../src/device/placer.cpp"
#include "../../src/device/placer_buffers.cpp"
#include "../../src/device/segment.cpp"
#include "../../src/device/streams.cpp"

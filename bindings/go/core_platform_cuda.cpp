// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed && !rondo_sim

#include "core_settings.h"
#include "../../platform/onboard/cuda/copies.cpp"
#include "../../platform/onboard/cuda/devices.cpp"
#include "../../platform/onboard/cuda/driver.cpp"
#include "../../platform/onboard/cuda/graphs.cpp"
#include "../../platform/onboard/cuda/poller.cpp"
#include "../../platform/onboard/cuda/staging.cpp"
#include "../../platform/onboard/cuda/streams.cpp"
#include "../../platform/onboard/cuda/strided_copy.cpp"
#include "../../platform/linux/cuda_system.cpp"

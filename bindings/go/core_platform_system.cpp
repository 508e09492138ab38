// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../platform/linux/affinity.cpp"
#include "../../platform/linux/child_process.cpp"
#include "../../platform/linux/elf_file.cpp"
#include "../../platform/linux/fabric_library.cpp"
#include "../../platform/linux/files.cpp"
#include "../../platform/linux/loader.cpp"
#include "../../platform/linux/openmp.cpp"
#include "../../platform/linux/process.cpp"
#include "../../platform/linux/shared_file.cpp"
#include "../../platform/linux/spawn.cpp"
#include "../../platform/linux/thread.cpp"
#include "../../platform/linux/thread_pools.cpp"
#include "../../platform/linux/topology.cpp"
#include "../../platform/linux/utf16.cpp"
#include "../../platform/linux/watch.cpp"
#include "../../platform/onboard/callbacks.cpp"
#include "../../platform/onboard/caller.cpp"
#include "../../platform/onboard/float_mode.cpp"
#include "../../platform/onboard/ring_defaults.cpp"

// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/api/api_table.cpp"
#include "../../src/api/callable.cpp"
#include "../../src/api/cancel_token.cpp"
#include "../../src/api/collective.cpp"
#include "../../src/api/config_json.cpp"
#include "../../src/api/device.cpp"
#include "../../src/api/kernel.cpp"
#include "../../src/api/layout.cpp"
#include "../../src/api/layout_json.cpp"
#include "../../src/api/mesh.cpp"
#include "../../src/api/orch.cpp"
#include "../../src/api/placement.cpp"
#include "../../src/api/plugin_host.cpp"
#include "../../src/api/run.cpp"
#include "../../src/api/sizing.cpp"
#include "../../src/api/status.cpp"
#include "../../src/api/tensor.cpp"
#include "../../src/api/trace.cpp"
#include "../../src/api/worker.cpp"

// Written by regenerate.sh from the core's CMake lists. Do not edit.
// clang-format off
//go:build !rondo_installed

#include "core_settings.h"
#include "../../src/mesh/device_mesh.cpp"
#include "../../src/mesh/dim_names.cpp"
#include "../../src/mesh/dp_policy.cpp"
#include "../../src/mesh/layout.cpp"
#include "../../src/mesh/layout_algebra.cpp"
#include "../../src/mesh/layout_json.cpp"
#include "../../src/mesh/mesh_root.cpp"
#include "../../src/mesh/shard.cpp"
#include "../../src/mesh/sharded_task.cpp"

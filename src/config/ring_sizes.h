// Ring sizes: reading them from the environment, layering them, and checking them.
#pragma once

#include <rondo/call_config.h>

#include <string_view>

#include "base/status.h"

namespace rondo {

constexpr uint64_t kMaxTaskWindow = uint64_t{1} << 26;

struct RingField {
  const char* name;
  const char* variable;
  uint64_t (rondo_runtime_env::*entries)[RONDO_RING_COUNT];
};

inline constexpr RingField kRingFields[] = {
    {"ring_task_window", "PTO2_RING_TASK_WINDOW", &rondo_runtime_env::ring_task_window},
    {"ring_heap", "PTO2_RING_HEAP", &rondo_runtime_env::ring_heap},
    {"ring_dep_pool", "PTO2_RING_DEP_POOL", &rondo_runtime_env::ring_dep_pool},
};

// Reads "64", "64K" or " 64 KiB "; every suffix is binary. False if malformed or past 64 bits.
[[nodiscard]] bool parse_size(std::string_view text, uint64_t* out);

// The PTO2_RING_* variables, with 0 wherever they say nothing.
Status read_ring_variables(rondo_runtime_env& out, rondo_error* error);

// The variables, over the program's rondo_default_ring_sizes, over the platform's defaults.
Status read_default_ring_sizes(rondo_runtime_env& out, rondo_error* error);

// Each non-zero entry of `upper`, else that of `lower`.
rondo_runtime_env layer_ring_sizes(const rondo_runtime_env& upper, const rondo_runtime_env& lower);

// Refuses the first non-zero entry that is out of range, naming field, ring and value.
Status check_ring_sizes(const rondo_runtime_env& sizes, rondo_error* error);

}  // namespace rondo

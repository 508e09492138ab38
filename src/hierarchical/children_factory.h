// What the engine needs of this folder.
#pragma once

#include "memory/block_table.h"
#include "orchestrator/children.h"

namespace rondo {

constexpr uint32_t kMaxChildren = 32768;

// For a host or pod. The caller starts, stops and destroys `out`.
Status make_children(uint32_t level, const Allocator& allocator, Scheduler& scheduler,
                     BlockTable& blocks, Children*& out, rondo_error* error);

}  // namespace rondo

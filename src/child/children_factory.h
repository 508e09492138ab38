// Joins a manager to its transport, and the transport to the servers at its far end.
#pragma once

#include "memory/block_table.h"
#include "orchestrator/children.h"

namespace rondo {

// The MakeChildren that every worker is given.
Status make_children(uint32_t level, const Allocator& allocator, Scheduler& scheduler,
                     BlockTable& blocks, Children*& out, rondo_error* error);

}  // namespace rondo

// Deals a recorded graph of short tasks out to lanes, one for each core.
//
// A task's level is the length of the longest path to it. Each level is cut, in recorded order,
// into pieces of equal cost, so neighbours share a lane and a loop's data stays with one core. A
// lane first runs what needs nothing new of other lanes, which gives those time to publish.
#pragma once

#include "replay/replayer.h"

namespace rondo {

// Empty if the tasks are not short, the lanes would wait for more than they save, or memory is out.
LanePlan plan_lanes(const Graph& graph, uint64_t typical_task_ns, uint32_t lane_count,
                    const Allocator& allocator);

// The same whether or not lanes would pay, for any graph of plain tasks.
LanePlan force_lanes(const Graph& graph, uint32_t lane_count, const Allocator& allocator);

}  // namespace rondo

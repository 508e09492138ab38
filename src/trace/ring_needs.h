// The smallest rings in which a graph does not block, however slow its kernels are.
//
// What a run was seen to use cannot tell: a ring that blocked hid how far the orchestration would
// have gone, and the next run may be slower. So a task counts as unfinished until a wait proves
// otherwise, which is just what happens on one core that runs nothing inline.
#pragma once

#include "trace/task_graph.h"

namespace rondo::trace {

// Throws std::bad_alloc or OutOfTime.
rondo_runtime_env needed_rings(const TaskGraph& graph, std::span<const DeviceWork> device_work,
                               uint32_t core_count, TimeLimit& limit);

}  // namespace rondo::trace

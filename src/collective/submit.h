// Turning a collective into tasks.
#pragma once

#include "collective/group.h"
#include "orchestrator/orchestrator.h"

namespace rondo {

// A refusal is left in `error`. Once tasks are being added, a failure is the run's own.
Status submit_collective(Orchestrator& orchestrator, const rondo_collective* given,
                         rondo_error* error);

// Where all members' memory is this process's: a task for each piece.
Status submit_fans(Orchestrator& orchestrator, const CollectiveGroup& group);

// On a pod: one group of tasks, in which each member's rank takes its part.
Status submit_rank_parts(Orchestrator& orchestrator, const CollectiveGroup& group,
                         rondo_error* error);

}  // namespace rondo

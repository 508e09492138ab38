// Hands a recorded graph of plain tasks to the cores' queues, whole or after part of it has run
// some other way.
#pragma once

#include "replay/replayer.h"

namespace rondo {

// No task from `finished_end` on has finished. One that is claimed but unfinished will be retired
// as usual, by the core that has it.
template <class IsFinished, class IsClaimed>
void Replayer::spread(Core& core, uint32_t finished_end, IsFinished is_finished,
                      IsClaimed is_claimed) {
  const Graph& graph = *graph_;
  RONDO_ASSERT(!graph.has_plans);
  uint64_t queued = 0;
  const auto release = [&](TaskIndex task) {
    if (scheduler_.enqueue(core, graph.tasks.states[task]) && ++queued == tuning::kRootsAPublish)
      scheduler_.publish(core, std::exchange(queued, 0));
  };
  for (const TaskIndex root : graph.roots) {
    if (!is_claimed(root)) release(root);
  }
  for (uint32_t task = 0; task < finished_end; ++task) {
    if (!is_finished(task)) continue;
    graph.tasks.states[task].for_each_recorded_successor([&](Successor successor) {
      if (is_claimed(successor.task())) return;
      if (successor.waits_for_no_other() ||
          Scheduler::count_down(graph.tasks.states[successor.task()], 1))
        release(successor.task());
    });
  }
  if (queued != 0) scheduler_.publish(core, queued);
}

}  // namespace rondo

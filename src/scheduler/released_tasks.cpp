#include "scheduler/released_tasks.h"

namespace rondo {
namespace {

TaskSlotState* merge_by_priority(TaskSlotState* earlier, TaskSlotState* later) {
  TaskSlotState head{};
  TaskSlotState* last = &head;
  while (earlier != nullptr && later != nullptr) {
    TaskSlotState*& source =
        ReleasedTasks::priority_of(*earlier) >= ReleasedTasks::priority_of(*later) ? earlier
                                                                                   : later;
    last->set_next_ready(source);
    last = std::exchange(source, source->next_ready());
  }
  last->set_next_ready(earlier != nullptr ? earlier : later);
  return head.next_ready();
}

}  // namespace

// A merge sort that allocates nothing: `runs[n]` is empty, or a sorted list of 2^n tasks.
TaskSlotState* ReleasedTasks::sort(TaskSlotState* list) {
  TaskSlotState* runs[32] = {};
  while (list != nullptr) {
    TaskSlotState* run = std::exchange(list, list->next_ready());
    run->set_next_ready(nullptr);
    size_t size = 0;
    for (; runs[size] != nullptr; ++size)
      run = merge_by_priority(std::exchange(runs[size], nullptr), run);
    runs[size] = run;
  }
  for (TaskSlotState* run : runs) list = merge_by_priority(run, list);
  return list;
}

}  // namespace rondo

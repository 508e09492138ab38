#include "hierarchical/waiting_list.h"

namespace rondo {

WaitingList::Lane& WaitingList::lane_of(const TaskPlan& plan) const {
  const bool is_pinned = plan.members.size() == 1 && plan.members[0].cubes.size() == 1;
  return lanes_[is_pinned ? plan.members[0].cubes[0] : lanes_.size() - 1];
}

void WaitingList::add(TaskPlan& plan) {
  ++size_;
  plan.order = ++arrivals_;
  Lane& lane = lane_of(plan);
  TaskPlan** link =
      lane.last != nullptr && lane.last->starts_before(plan) ? &lane.last->next_gang : &lane.first;
  while (*link != nullptr && (*link)->starts_before(plan)) link = &(*link)->next_gang;
  plan.next_gang = std::exchange(*link, &plan);
  if (plan.next_gang == nullptr) lane.last = &plan;
}

void WaitingList::remove(TaskPlan& plan) {
  --size_;
  Lane& lane = lane_of(plan);
  TaskPlan* previous = nullptr;
  for (TaskPlan* at = lane.first; at != &plan; at = at->next_gang) previous = at;
  (previous == nullptr ? lane.first : previous->next_gang) = plan.next_gang;
  if (lane.last == &plan) lane.last = previous;
}

TaskPlan* WaitingList::first_for(uint32_t child) const {
  TaskPlan* pinned = lanes_[child].first;
  for (TaskPlan* plan = lanes_[lanes_.size() - 1].first;
       plan != nullptr && (pinned == nullptr || plan->starts_before(*pinned));
       plan = plan->next_gang) {
    for (const Member& member : plan->members) {
      if (may_run_on(member, child)) return plan;
    }
  }
  return pinned;
}

TaskPlan* WaitingList::take_any() {
  for (const Lane& lane : lanes_) {
    TaskPlan* plan = lane.first;
    if (plan == nullptr) continue;
    remove(*plan);
    return plan;
  }
  return nullptr;
}

}  // namespace rondo

#include "hierarchical/waiting_list.h"

namespace rondo {

void WaitingList::add(TaskPlan& plan) {
  ++size_;
  plan.order = ++arrivals_;
  Ticket* ticket = plan.tickets.data();
  const auto list_in = [&](uint32_t heap) {
    ticket->board = heap;
    heaps_[heap].insert(*ticket++);
  };
  if (std::ranges::any_of(plan.members,
                          [](const Member& member) { return member.cubes.empty(); })) {
    list_in(static_cast<uint32_t>(heaps_.size() - 1));
    return;
  }
  for (const Member& member : plan.members) std::ranges::for_each(member.cubes, list_in);
}

void WaitingList::remove(TaskPlan& plan) {
  --size_;
  for (Ticket& ticket : plan.tickets) {
    if (ticket.listed) heaps_[ticket.board].remove(ticket);
  }
}

TaskPlan* WaitingList::first_for(uint32_t child) const {
  TaskPlan* own = heaps_[child].first();
  TaskPlan* shared = heaps_[heaps_.size() - 1].first();
  return own == nullptr || (shared != nullptr && shared->starts_before(*own)) ? shared : own;
}

TaskPlan* WaitingList::take_any() {
  for (const TicketHeap& heap : heaps_) {
    TaskPlan* plan = heap.first();
    if (plan == nullptr) continue;
    remove(*plan);
    return plan;
  }
  return nullptr;
}

}  // namespace rondo

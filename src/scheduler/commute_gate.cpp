#include "scheduler/commute_gate.h"

#include "scheduler/scheduler.h"
#include "tensor/overlap.h"
#include "tensor/tensor.h"

namespace rondo {
namespace {

// The first of the task's commuting views that `is_it`, or null.
template <class Predicate>
const rondo_tensor* find_commuting_view(const TaskPlan& plan, Predicate is_it) {
  for (const Member& member : plan.members) {
    for (const rondo_arg& arg : std::span(member.args.tensors, member.args.tensor_count)) {
      if (arg.access == RONDO_COMMUTE && is_it(*arg.tensor)) return arg.tensor;
    }
  }
  return nullptr;
}

GateEntry* join_queues(GateEntry* a, GateEntry* b) {
  GateEntry* first = nullptr;
  GateEntry** link = &first;
  while (a != nullptr && b != nullptr) {
    const TaskPlan& ours = *a->plan;
    const TaskPlan& theirs = *b->plan;
    if (ours.priority != theirs.priority ? ours.priority < theirs.priority : ours.id > theirs.id)
      std::swap(a, b);
    *std::exchange(link, &a->behind[0]) = a;
    a = std::exchange(a->behind[1], a->behind[0]);
  }
  *link = a != nullptr ? a : b;
  return first;
}

// Queues go in the order of their coming, but what is more urgent than the first goes before it.
void join_waiters(GateEntry::Queues& queues, GateEntry& queue) {
  // A queue that is missed here costs only time.
  GateEntry** link = &queues.first;
  for (uint32_t tried = 0; *link != nullptr && tried < tuning::kQueuesSearched; ++tried) {
    GateEntry& other = **link;
    if (other.wanted->data == queue.wanted->data && same_geometry(*other.wanted, *queue.wanted)) {
      GateEntry& front = *join_queues(&other, &queue);
      front.next_queue = other.next_queue;
      if (queues.last == &other) queues.last = &front;
      *link = &front;
      return;
    }
    link = &other.next_queue;
  }
  link = queues.first == nullptr || queue.plan->priority > queues.first->plan->priority
             ? &queues.first
             : &queues.last->next_queue;
  queue.next_queue = std::exchange(*link, &queue);
  if (queue.next_queue == nullptr) queues.last = &queue;
}

CommuteGate& gate_of(const TaskPlan& plan) { return plan.task->set->run->gate; }

bool asks_when_taken(const TaskPlan& plan) {
  return plan.block_count == 1 && !plan.is_gang && plan.executor == nullptr &&
         plan.members[0].kernel->core_kind != kCallerKind;
}

}  // namespace

GateEntry* CommuteGate::holder_of(const rondo_tensor& view) const {
  if (holders_ == nullptr) return nullptr;
  const Footprint print = footprint_of(view);
  const auto conflicts = [&](const rondo_tensor& held) {
    return overlaps(print, footprint_of(held));
  };
  GateEntry* holder = holders_;
  while (holder != nullptr && find_commuting_view(*holder->plan, conflicts) == nullptr)
    holder = holder->next_holder;
  return holder;
}

bool CommuteGate::hold_or_wait(GateEntry& entry) {
  GateEntry* holder = nullptr;
  entry.wanted = find_commuting_view(
      *entry.plan, [&](const rondo_tensor& view) { return (holder = holder_of(view)) != nullptr; });
  if (holder != nullptr) {
    entry.behind[0] = entry.behind[1] = nullptr;
    join_waiters(holder->waiting, entry);
    return false;
  }
  entry.waiting = {};
  entry.link = &holders_;
  entry.next_holder = std::exchange(holders_, &entry);
  if (entry.next_holder != nullptr) entry.next_holder->link = &entry.next_holder;
  return true;
}

bool CommuteGate::pass(GateEntry& entry) {
  const Lock lock(mutex_);
  return entry.link != nullptr || hold_or_wait(entry);
}

GateEntry* CommuteGate::leave(GateEntry& entry) {
  const Lock lock(mutex_);
  if (entry.next_holder != nullptr) entry.next_holder->link = entry.link;
  *std::exchange(entry.link, nullptr) = entry.next_holder;

  GateEntry* woken = nullptr;
  GateEntry** woken_end = &woken;
  for (GateEntry* later = entry.waiting.first; later != nullptr;) {
    GateEntry* first = std::exchange(later, later->next_queue);
    while (first != nullptr) {
      if (GateEntry* holder = holder_of(*first->wanted)) {
        join_waiters(holder->waiting, *first);
        break;
      }
      GateEntry& waiter = *std::exchange(first, join_queues(first->behind[0], first->behind[1]));
      if (hold_or_wait(waiter)) *std::exchange(woken_end, &waiter.next_woken) = &waiter;
    }
  }
  *woken_end = nullptr;
  return woken;
}

// ---- The scheduler's side ----

bool Scheduler::passes_when_ready(TaskPlan& plan) {
  return asks_when_taken(plan) || gate_of(plan).pass(*plan.gate_entry);
}

bool Scheduler::passes_when_taken(TaskPlan& plan) {
  return !asks_when_taken(plan) || gate_of(plan).pass(*plan.gate_entry);
}

void Scheduler::leave_gate(Core& core, TaskPlan& plan) {
  for (GateEntry* next = gate_of(plan).leave(*plan.gate_entry); next != nullptr;)
    enqueue(core, *std::exchange(next, next->next_woken)->plan->task);
}

}  // namespace rondo

#include "nested/nested_window.h"

#include "tensor/tensor.h"

namespace rondo {

WindowMask NestedWindow::reclaim(NestedMemory::Cache& cache) {
  const WindowMask ended = taken_ & ~unfinished();
  for_each_place(ended, [&](uint32_t place) { tasks_[place]->destroy(cache); });
  taken_ &= ~ended;
  return ended;
}

void NestedWindow::infer(const NestedUse& use, uint64_t manual_scope, Order& order) const {
  if ((use.access & RONDO_NO_DEP) != 0) return;
  for_each_place(taken_ & ~order.awaited, [&](uint32_t place) {
    const NestedTask& task = *tasks_[place];
    if (!task.reach.meets(use.reach)) return;
    for (const NestedUse& earlier : task.uses) {
      if ((earlier.access & RONDO_NO_DEP) != 0 || !(writes(earlier.access) || writes(use.access)) ||
          !earlier.overlaps(use))
        continue;
      if (earlier.access == RONDO_COMMUTE && use.access == RONDO_COMMUTE) {
        order.excluded |= WindowMask{1} << place;
      } else if (manual_scope == 0 || task.manual_scope != manual_scope) {
        order.awaited |= WindowMask{1} << place;
      }
    }
  });
}

WindowMask NestedWindow::find(uint64_t number) const {
  WindowMask found = 0;
  for_each_place(taken_, [&](uint32_t place) {
    if (tasks_[place]->number == number) found |= WindowMask{1} << place;
  });
  return found;
}

WindowMask NestedWindow::users_of(Reach reach) const {
  WindowMask users = 0;
  for_each_place(taken_, [&](uint32_t place) {
    if (std::ranges::any_of(tasks_[place]->uses,
                            [&](const NestedUse& use) { return use.reach.meets(reach); }))
      users |= WindowMask{1} << place;
  });
  return users;
}

// All that it excludes is taken at once, under the one lock, so commuting tasks cannot deadlock.
bool NestedWindow::admit(NestedTask& task) {
  if ((task.awaited | (task.excluded & ~waiting_)) != 0) return false;
  waiting_ &= ~(WindowMask{1} << task.place);
  return true;
}

bool NestedWindow::add(NestedTask& task, Order order) {
  task.place = static_cast<uint32_t>(std::countr_one(taken_));
  const WindowMask bit = WindowMask{1} << task.place;
  tasks_[task.place] = &task;
  taken_ |= bit;
  has_had_tasks_ = true;
  const Lock lock(mutex_);
  const WindowMask others = unfinished_.fetch_or(bit);
  task.awaited = order.awaited & others;
  task.excluded = order.excluded & others;
  for_each_place(task.excluded & waiting_, [&](uint32_t place) { tasks_[place]->excluded |= bit; });
  waiting_ |= bit;
  return admit(task);
}

NestedWindow::Ending NestedWindow::end(NestedTask& task) {
  const WindowMask others = ~(WindowMask{1} << task.place);
  NestedTask* released = nullptr;
  const Lock lock(mutex_);
  for_each_place(waiting_, [&](uint32_t place) {
    NestedTask& later = *tasks_[place];
    later.awaited &= others;
    later.excluded &= others;
    if (admit(later)) later.next = std::exchange(released, &later);
  });
  return {released, (unfinished_.fetch_and(others) & others) == 0 && is_closed_};
}

}  // namespace rondo

// The steps that inferred and predicted tasks share. They are inline, as every task takes them.
#pragma once

#include "orchestrator/task_window.h"

namespace rondo {

inline void TaskWindow::reclaim_if_due() {
  if (--until_reclaim_ == 0) [[unlikely]]
    reclaim();
}

// The ring has room.
RONDO_HOT_INLINE inline TaskIndex TaskWindow::take_slot(KernelProfile& profile, rondo_task_id id,
                                                        Ring& ring, uint8_t state) {
  const TaskIndex task = free_slots_.take();
  Slot& slot = slots_[task];
  TaskSlotState& shared = states_[task];
  // Another core had these lines last.
  if constexpr (!kIsBare) {
    prefetch_for_write(&shared + tuning::kSlotsFetchedAhead);
    prefetch_for_write(&launches_[task] + tuning::kSlotsFetchedAhead);
  }
  slot.cursor.count = 0;
  slot.ring = &ring;
  slot.profile = &profile;
  slot.id = id;
  slot.edge_count = 0;
  slot.state = state;
  if (indexes_ids_) [[unlikely]]
    slot.next_by_id = std::exchange(id_bucket(id), task);
  shared.successor_count.store(0, std::memory_order_relaxed);
  kernels_.add_task(profile);
  ring.task_window.take(1);
  return task;
}

// Bare metal has fewer slots than the rings would fill, and so few views that it counts them: tasks
// often share some.
inline bool TaskWindow::has_table_room(uint32_t use_count) const {
  if constexpr (kIsBare)
    return in_flight() != slot_capacity_ && map_.count_used_views() + use_count <= use_capacity_;
  return use_count_ + use_count <= use_capacity_;
}

inline void TaskWindow::give_room(Slot& slot, uint32_t use_count, void* spill, size_t spill_bytes) {
  slot.state |= kHasRoom;
  slot.use_count = use_count;
  slot.spill = spill;
  if (spill != nullptr) slot.spill_order = static_cast<uint8_t>(SpillArena::order_of(spill_bytes));
  use_count_ += use_count;
}

// Waits for room. `spill` then has what write_launch() needs, after that for the task's uses.
RONDO_HOT_INLINE inline TaskIndex TaskWindow::open_slot(const Submission& submission,
                                                        rondo_task_id id, Ring& ring,
                                                        Carver& spill) {
  const auto use_count = static_cast<uint32_t>(submission.tensor_count());
  const size_t spill_bytes = spill_bytes_for(submission);
  void* block = nullptr;
  wait_until(Resource::kTaskWindow, [&] {
    if (ring.task_window.room() == 0 || !has_table_room(use_count)) return false;
    return spill_bytes == 0 || (block = spill_.take(spill_bytes)) != nullptr;
  });
  const TaskIndex task =
      take_slot(*submission.kernels[submission.members[0].kernel].profile, id, ring, 0);
  if constexpr (!kIsBare) prefetch_for_write(&inline_args_[task] + tuning::kSlotsFetchedAhead);
  give_room(slots_[task], use_count, block, spill_bytes);
  spill = Carver(block);
  if (use_count > InlineArgs::kCapacity) spill.take<TensorMap::Use>(use_count);
  return task;
}

inline void TaskWindow::begin_in_map(TaskIndex task, uint64_t manual) {
  Slot& slot = slots_[task];
  slot.state |= kIsListed;
  map_.begin_task(task, manual,
                  slot.use_count > InlineArgs::kCapacity
                      ? static_cast<TensorMap::Use*>(slot.spill)
                      : &inline_uses_[size_t{task} * InlineArgs::kCapacity]);
}

// False if the predecessor has finished, and the edge is void.
RONDO_HOT_INLINE inline bool TaskWindow::add_edge(TaskIndex from, Successor to) {
  TaskSlotState& state = states_[from];
  slots_[from].cursor.append(state, to, [&] {
    SuccessorChunk* chunk = &chunks_[free_chunks_.take()];
    if (free_chunks_.room() != 0) prefetch_for_write(&chunks_[free_chunks_.peek()]);
    return chunk;
  });
  return state.successor_count.fetch_add(1, std::memory_order_acq_rel) < TaskSlotState::kClosed;
}

// Sets up a task's count, and has `add(predecessor, is_only_one)` make each edge. True if the task
// is ready.
template <class Add>
RONDO_HOT_INLINE inline bool TaskWindow::add_edges(TaskIndex task,
                                                   std::span<const TaskIndex> predecessors,
                                                   Ring& ring, Add add) {
  const auto count = static_cast<uint32_t>(predecessors.size());
  // Not in take_slot(): a task that has deferred inline has this, and its holder may be reading it.
  states_[task].set = &set_;
  states_[task].pending.store(count, std::memory_order_relaxed);
  if (count == 0) return true;
  uint32_t met = 0;
  for (const TaskIndex predecessor : predecessors)
    met += static_cast<uint32_t>(!add(predecessor, count == 1));
  slots_[task].edge_count = count - met;
  ring.dep_pool.take(count - met);
  return met == count || (met != 0 && Scheduler::count_down(states_[task], met));
}

// There is room for the edges.
RONDO_HOT_INLINE inline void TaskWindow::link(TaskIndex task,
                                              std::span<const TaskIndex> predecessors, Ring& ring) {
  const auto add = [&](TaskIndex from, bool is_only_one) {
    return add_edge(from, {task, is_only_one});
  };
  if (add_edges(task, predecessors, ring, add)) scheduler_.make_ready(states_[task]);
}

}  // namespace rondo

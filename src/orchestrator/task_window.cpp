#include "orchestrator/task_window.h"

namespace rondo {
namespace {

// Room for arguments is shared by all slots: so much for each, and enough for the largest task.
constexpr uint64_t kUsesASlot = 4;
constexpr uint64_t kSpillBytesASlot = 256;
constexpr uint64_t kSpillBytesOfLargestTask = 8192;
constexpr uint64_t kSpillBytesACore = 512;

}  // namespace

bool TaskWindow::reserve(const Allocator& allocator, const rondo_runtime_env& sizes) {
  uint64_t slots = 0;
  uint64_t edges = 0;
  for (const uint64_t window : sizes.ring_task_window) slots += window;
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    edges += std::min(sizes.ring_dep_pool[ring], sizes.ring_task_window[ring] * slots);
  }
  batch_ = static_cast<uint32_t>(std::clamp<uint64_t>(
      *std::min_element(sizes.ring_task_window, sizes.ring_task_window + RONDO_RING_COUNT) / 8, 1,
      128));
  if (slots <= slot_capacity_ && edges <= edge_capacity_) return true;

  slots = std::max(slots, std::exchange(slot_capacity_, 0));
  edges = std::max(edges, std::exchange(edge_capacity_, 0));
  indexes_ids_ = false;
  // Every slot may have a part-filled chunk, and link() wants a spare for every predecessor.
  const uint64_t chunks = edges / SuccessorChunk::kCapacity + 2 * slots;
  const uint64_t cores = scheduler_.chip_info().core_count;
  const uint64_t large_tasks = std::min<uint64_t>(cores, 4);
  const uint64_t uses = std::max(kUsesASlot * slots, RONDO_MAX_TENSORS * large_tasks);
  const uint64_t spill = std::bit_ceil(
      kSpillBytesASlot * slots + kSpillBytesOfLargestTask * large_tasks + kSpillBytesACore * cores);
  if (!states_.reserve(allocator, slots) || !launches_.reserve(allocator, slots) ||
      !inline_args_.reserve(allocator, slots) || !slots_.reserve(allocator, slots) ||
      !free_slots_.reserve(allocator, slots) || !chunks_.reserve(allocator, chunks) ||
      !free_chunks_.reserve(allocator, chunks) ||
      !by_id_.reserve(allocator, std::bit_floor(std::min<uint64_t>(slots, 1 << 16))) ||
      !spill_.reserve(allocator, spill) ||
      !map_.reserve(allocator, {slots, uses, uses + uses / 8, true}) ||
      !scheduler_.reserve_slots(allocator, slots)) {
    return false;
  }
  slot_capacity_ = slots;
  edge_capacity_ = edges;
  return true;
}

void TaskWindow::end_run() {
  // Slots in address order are ones that the processor can fetch ahead.
  free_slots_.clear();
  free_chunks_.clear();
  map_.end_run();
}

bool TaskWindow::could_hold(const Submission& submission) const {
  return submission.tensor_count() <= map_.use_capacity() &&
         spill_.could_hold(submission.spill_bytes(0));
}

TaskIndex TaskWindow::open_slot(const Kernel& kernel, rondo_task_id id, Ring& ring,
                                uint64_t manual) {
  const TaskIndex task = free_slots_.take();
  const TaskIndex coming = free_slots_.peek(4);
  if (coming < slot_capacity_) {
    prefetch_for_write(&states_[coming]);
    prefetch_for_write(&launches_[coming]);
    prefetch_for_write(&inline_args_[coming]);
  }
  slots_[task] = {{nullptr, 0}, &ring, kernel.profile, nullptr, id, 0, 0, kNoTask};
  if (indexes_ids_) slots_[task].next_by_id = std::exchange(id_bucket(id), task);
  states_[task].successor_count.store(0, std::memory_order_relaxed);
  ++kernel.profile->in_flight;
  ring.task_window.take(1);
  map_.begin_task(task, manual);
  return task;
}

bool TaskWindow::add(const Submission& submission, rondo_task_id id, Ring& ring, uint64_t manual) {
  constexpr uint64_t kTasksBetweenReclaims = 64;
  if (id % kTasksBetweenReclaims == 0) reclaim();
  const uint64_t tensor_count = submission.tensor_count();
  const size_t spill_bytes = submission.spill_bytes(InlineArgs::kCapacity);
  void* spill = nullptr;
  wait_until([&] {
    if (ring.task_window.room() == 0 || map_.use_room() < tensor_count) return false;
    return spill_bytes == 0 || (spill = spill_.take(spill_bytes)) != nullptr;
  });

  const TaskIndex task =
      open_slot(submission.kernels[submission.members[0].kernel], id, ring, manual);
  slots_[task].spill = spill;
  slots_[task].spill_bytes = static_cast<uint32_t>(spill_bytes);
  Carver carver(spill);
  TaskLaunch& launch = launches_[task];
  write_launch(submission, task, id, launch, inline_args_[task].args, carver,
               [&](const rondo_arg& arg) {
                 const ViewId view = map_.intern(*arg.tensor);
                 map_.use(view, arg.access);
                 return &map_.descriptor(view);
               });
  if (launch.plan != nullptr) [[unlikely]] {
    // The refusal fails the run, so the uses just recorded can mislead no later task.
    if (launch.plan->is_gang && !scheduler_.gangs().admit(*launch.plan)) {
      free_slot({task, 0});
      return false;
    }
    scheduler_.expect_plans();
  }
  add_explicit_edges(submission);
  link(task, ring);
  return true;
}

void TaskWindow::adopt(const rondo_task& task, const Kernel& kernel, rondo_task_id id, Ring& ring,
                       uint64_t manual) {
  open_slot(kernel, id, ring, manual);
  for (const rondo_arg& arg : std::span(task.args.tensors, task.args.tensor_count))
    map_.use(map_.intern(*arg.tensor), arg.access);
  scheduler_.finish_here();
}

void TaskWindow::add_explicit_edges(const Submission& submission) {
  for (const rondo_task& member : submission.members) {
    if (member.after_count == 0) continue;
    if (!std::exchange(indexes_ids_, true)) {
      std::fill(by_id_.begin(), by_id_.end(), kNoTask);
      for (TaskIndex task = 0; task < free_slots_.touched(); ++task) {
        if (slots_[task].id != 0)
          slots_[task].next_by_id = std::exchange(id_bucket(slots_[task].id), task);
      }
    }
    for (const rondo_task_id id : std::span(member.after, member.after_count)) {
      TaskIndex task = id_bucket(id);
      while (task != kNoTask && slots_[task].id != id) task = slots_[task].next_by_id;
      if (task != kNoTask) map_.add_predecessor(task);
    }
  }
}

void TaskWindow::link(TaskIndex task, Ring& ring) {
  // No edge is dropped for want of room: the task waits here until few enough are left.
  wait_until([&] {
    return map_.unretired_predecessors() <=
           std::min<uint64_t>(ring.dep_pool.room(), free_chunks_.room());
  });
  const std::span<TaskIndex> predecessors = map_.predecessors();
  const auto count = static_cast<uint32_t>(predecessors.size());
  std::atomic<uint32_t>& pending = states_[task].pending;
  pending.store(count, std::memory_order_relaxed);
  uint32_t finished = 0;
  for (const TaskIndex predecessor : predecessors) {
    TaskSlotState& state = states_[predecessor];
    slots_[predecessor].cursor.append(state, task, [&] { return &chunks_[free_chunks_.take()]; });
    finished += static_cast<uint32_t>(
        state.successor_count.fetch_add(1, std::memory_order_acq_rel) >= TaskSlotState::kClosed);
  }
  slots_[task].edge_count = count - finished;
  ring.dep_pool.take(count - finished);
  if (finished == count ||
      (finished != 0 && pending.fetch_sub(finished, std::memory_order_acq_rel) == finished)) {
    scheduler_.make_ready(task);
  }
}

void TaskWindow::reclaim() {
  if (in_flight() != 0) scheduler_.drain_finished([&](Finished finished) { free_slot(finished); });
}

void TaskWindow::free_slot(Finished finished) {
  Slot& slot = slots_[finished.task];
  map_.retire(finished.task);
  slot.ring->task_window.give_back(1);
  slot.ring->dep_pool.give_back(slot.edge_count);
  if (slot.spill != nullptr) spill_.give_back(slot.spill, slot.spill_bytes);
  SuccessorChunk* const* chunk = &states_[finished.task].more_successors;
  for (uint32_t left = SuccessorCursor::chunks_for(slot.cursor.count); left != 0;
       --left, chunk = &(*chunk)->next) {
    free_chunks_.give_back(static_cast<uint32_t>(*chunk - chunks_.data()));
  }
  if (indexes_ids_) {
    TaskIndex* link = &id_bucket(slot.id);
    while (*link != finished.task) link = &slots_[*link].next_by_id;
    *link = slot.next_by_id;
  }
  slot.id = 0;

  KernelProfile& profile = *slot.profile;
  --profile.in_flight;
  profile.distrust -= static_cast<uint32_t>(profile.distrust != 0);
  if (finished.kernel_ns != 0) profile.observe(finished.kernel_ns);
  free_slots_.give_back(finished.task);
}

}  // namespace rondo

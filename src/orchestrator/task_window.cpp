#include "orchestrator/task_window.h"

#include "base/build.h"
#include "base/tuning.h"

namespace rondo {
namespace {

constexpr uint64_t kMostUses = uint64_t{1} << 28;
constexpr uint64_t kSpillBytesOfLargestTask = 16384;
constexpr uint64_t kSpillBytesACore = 512;

}  // namespace

TaskWindow::ArgumentRoom TaskWindow::argument_room(uint64_t slots, uint64_t cores) {
  if constexpr (kIsBare) {
    // A group may have a member of the largest size, and a small one on each other core.
    constexpr uint64_t kLargestTask =
        sizeof(TaskPlan) + sizeof(Ticket) + sizeof(uint64_t) * RONDO_MAX_SCALARS +
        (sizeof(rondo_arg) + sizeof(TensorMap::Use)) * RONDO_MAX_TENSORS;
    return {std::max<uint64_t>(slots, RONDO_MAX_TENSORS) + cores,
            std::bit_ceil(std::max(kLargestTask + 2 * sizeof(Member) * cores,
                                   tuning::kSpillBytesABareSlot * slots))};
  }
  const uint64_t large_tasks = std::min<uint64_t>(cores, 4);
  const uint64_t shared_uses = std::min(
      (slots > tuning::kMostSlotsOfSmallRings ? tuning::kUsesASlot : tuning::kUsesASmallSlot) *
          slots,
      kMostUses);
  const uint64_t uses = std::max(shared_uses, RONDO_MAX_TENSORS * large_tasks);
  const uint64_t spill =
      std::bit_ceil(tuning::kSpillBytesAUse * shared_uses + kSpillBytesOfLargestTask * large_tasks +
                    kSpillBytesACore * cores);
  return {uses, spill};
}

bool TaskWindow::reserve(const Allocator& allocator, const rondo_runtime_env& sizes) {
  uint64_t slots = 0;
  uint64_t edges = 0;
  for (const uint64_t window : sizes.ring_task_window) slots += window;
  if constexpr (kIsBare) {
    slots =
        std::min(slots, tuning::kRingsFilledOnBareMetal * std::ranges::max(sizes.ring_task_window));
  }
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
  // With its hidden views, a task placed on a device can be three times as wide.
  const uint32_t widest_tasks = scheduler_.attended() != nullptr ? 3 : 1;
  const auto [uses, spill] =
      argument_room(slots, std::max(scheduler_.chip_info().core_count, widest_tasks));
  if (!states_.reserve(allocator, slots) || !launches_.reserve(allocator, slots) ||
      !inline_args_.reserve(allocator, slots) || !slots_.reserve(allocator, slots) ||
      !free_slots_.reserve(allocator, slots) || !chunks_.reserve(allocator, chunks) ||
      !free_chunks_.reserve(allocator, chunks) ||
      !by_id_.reserve(allocator, std::bit_floor(std::min<uint64_t>(slots, 1 << 16))) ||
      !spill_.reserve(allocator, spill) ||
      !inline_uses_.reserve(allocator, slots * InlineArgs::kCapacity) ||
      !map_.reserve(allocator, {slots, uses + (kIsBare ? 1 : uses / 8), true}) ||
      !logs_.reserve(allocator, scheduler_.log_count(), slots)) {
    return false;
  }
  set_.states = states_.data();
  set_.launches = launches_.data();
  set_.inline_args = inline_args_.data();
  set_.logs = logs_.all().data();
  slot_capacity_ = slots;
  edge_capacity_ = edges;
  use_capacity_ = uses;
  return true;
}

void TaskWindow::end_run() {
  // Slots in address order are ones that the processor can fetch ahead.
  free_slots_.clear();
  free_chunks_.clear();
  map_.end_run();
  kernels_.end_run();
  for (FinishedLog& log : logs_.all()) log.rewind_if_far();
}

bool TaskWindow::could_hold(const Submission& submission) const {
  return submission.tensor_count() <= use_capacity_ &&
         spill_.could_hold(spill_bytes_for(submission));
}

// Another core had these lines last.
inline void TaskWindow::prefetch_slot(uint32_t ahead) {
  const TaskIndex coming = free_slots_.peek(ahead);
  if (kIsBare || coming >= slot_capacity_) return;
  prefetch_for_write(&states_[coming]);
  prefetch_for_write(&launches_[coming]);
  prefetch_for_write(&inline_args_[coming]);
}

// Bare metal has fewer slots than the rings would fill, and so few views that it counts them: tasks
// often share some.
inline bool TaskWindow::has_table_room(uint32_t use_count) const {
  if constexpr (kIsBare)
    return free_slots_.room() != 0 && map_.count_used_views() + use_count <= use_capacity_;
  return use_count_ + use_count <= use_capacity_;
}

// Waits for room, and begins the task in the map. `spill` then has what write_launch() needs.
RONDO_HOT_INLINE inline TaskIndex TaskWindow::open_slot(const Submission& submission,
                                                        rondo_task_id id, Ring& ring,
                                                        uint64_t manual, Carver& spill) {
  const auto use_count = static_cast<uint32_t>(submission.tensor_count());
  const size_t spill_bytes = spill_bytes_for(submission);
  void* block = nullptr;
  wait_until(Resource::kTaskWindow, [&] {
    if (ring.task_window.room() == 0 || !has_table_room(use_count)) return false;
    return spill_bytes == 0 || (block = spill_.take(spill_bytes)) != nullptr;
  });

  const TaskIndex task = free_slots_.take();
  prefetch_slot(tuning::kSlotsFetchedAhead - 1);
  KernelProfile* profile = submission.kernels[submission.members[0].kernel].profile;
  slots_[task] = {{nullptr, 0}, &ring, profile, block, id, static_cast<uint32_t>(spill_bytes),
                  use_count,    0,     kNoTask};
  if (indexes_ids_) slots_[task].next_by_id = std::exchange(id_bucket(id), task);
  states_[task].successor_count.store(0, std::memory_order_relaxed);
  kernels_.add_task(*profile);
  use_count_ += use_count;
  ring.task_window.take(1);
  spill = Carver(block);
  map_.begin_task(task, manual,
                  use_count > InlineArgs::kCapacity
                      ? spill.take<TensorMap::Use>(use_count)
                      : &inline_uses_[size_t{task} * InlineArgs::kCapacity]);
  return task;
}

bool TaskWindow::add(const Submission& submission, rondo_task_id id, Ring& ring, uint64_t manual) {
  if (id % tuning::kSubmitsBetweenReclaims == 0) reclaim();
  Carver spill(nullptr);
  // A copy bears the id of the task that it serves, and no explicit edge may find it by that.
  constexpr rondo_task_id kOfACopy = uint64_t{1} << 63;
  const bool is_copy = !submission.is_plain && submission.is_copy();
  const TaskIndex task = open_slot(submission, is_copy ? id | kOfACopy : id, ring, manual, spill);
  TaskLaunch& launch = launches_[task];
  states_[task].set = &set_;
  write_launch(submission, states_[task], id, launch, inline_args_[task].args, spill,
               [&](const rondo_args& args, rondo_arg* interned) { map_.use_all(args, interned); });
  if (launch.plan != nullptr) [[unlikely]] {
    // The refusal fails the run, so the uses just recorded can mislead no later task.
    if (launch.plan->is_gang && !scheduler_.gangs().admit(*launch.plan)) {
      free_slot({task, 0});
      return false;
    }
    scheduler_.expect_plans(*set_.run);
  }
  add_explicit_edges(submission);
  if (!kIsMinimal && launch.plan != nullptr && launch.plan->issue != nullptr) [[unlikely]] {
    link_in_order(task, ring);
  } else {
    link(task, ring);
  }
  return true;
}

void TaskWindow::adopt(const Submission& submission, rondo_task_id id, Ring& ring,
                       uint64_t manual) {
  Carver spill(nullptr);
  open_slot(submission, id, ring, manual, spill);
  rondo_arg unused[RONDO_MAX_TENSORS];
  map_.use_all(submission.members[0].args, unused);
  scheduler_.finish_here();
}

inline void TaskWindow::add_explicit_edges(const Submission& submission) {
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
      // All the parts of a reducing task have its id.
      for (TaskIndex task = id_bucket(id); task != kNoTask; task = slots_[task].next_by_id) {
        if (slots_[task].id == id) map_.add_predecessor(task);
      }
    }
  }
}

// No edge is dropped for want of room: the task waits here until few enough are left.
RONDO_HOT_INLINE inline void TaskWindow::await_edge_room(const Ring& ring) {
  wait_until(Resource::kDepPool, [&] {
    return map_.unretired_predecessors() <=
           std::min<uint64_t>(ring.dep_pool.room(), free_chunks_.room());
  });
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
RONDO_HOT_INLINE inline bool TaskWindow::add_edges(TaskIndex task, Ring& ring, Add add) {
  const std::span<TaskIndex> predecessors = map_.predecessors();
  const auto count = static_cast<uint32_t>(predecessors.size());
  states_[task].pending.store(count, std::memory_order_relaxed);
  for (const TaskIndex predecessor : predecessors) prefetch_for_write(&states_[predecessor]);
  uint32_t met = 0;
  for (const TaskIndex predecessor : predecessors)
    met += static_cast<uint32_t>(!add(predecessor, count == 1));
  slots_[task].edge_count = count - met;
  ring.dep_pool.take(count - met);
  return met == count || (met != 0 && Scheduler::count_down(states_[task], met));
}

RONDO_HOT_INLINE inline void TaskWindow::link(TaskIndex task, Ring& ring) {
  await_edge_room(ring);
  const auto add = [&](TaskIndex from, bool is_only_one) {
    return add_edge(from, {task, is_only_one});
  };
  if (add_edges(task, ring, add)) scheduler_.make_ready(states_[task]);
}

[[gnu::noinline]] void TaskWindow::link_in_order(TaskIndex task, Ring& ring) {
  await_edge_room(ring);
  TaskPlan& plan = *launches_[task].plan;
  auto& executor = *static_cast<InOrderExecutor*>(plan.executor);
  const auto add = [&](TaskIndex from, bool is_only_one) {
    const TaskPlan* earlier = launches_[from].plan;
    const bool is_in_order = earlier != nullptr && earlier->executor == &executor;
    return !(is_in_order && executor.follow_if_issued(plan, *earlier)) &&
           add_edge(from, {task, is_only_one, is_in_order});
  };
  const Lock lock(executor.mutex());
  if (add_edges(task, ring, add)) executor.post_before_poll(plan);
}

void TaskWindow::drain_logs() {
  for (FinishedLog& log : logs_.all()) log.drain([&](Finished finished) { free_slot(finished); });
}

void TaskWindow::reclaim() {
  const uint32_t before = in_flight();
  if (before == 0) return;
  drain_logs();
  for (uint32_t ahead = 0; ahead < std::min(before - in_flight(), tuning::kSlotsFetchedAhead);
       ++ahead)
    prefetch_slot(ahead);
}

void TaskWindow::wait_for(const rondo_tensor& tensor, bool write) {
  has_waited_ = false;
  map_.query(map_.intern(tensor), write);
  wait_until(Resource::kWait, [&] { return map_.unretired_predecessors() == 0; });
  has_waited_ = in_flight() != 0;
}

void TaskWindow::wait_for_all() {
  has_waited_ = false;
  wait_until(Resource::kEndOfRun, [&] { return in_flight() == 0; });
}

// A task is reported after its successors are released, so a wait can return while an earlier task
// still holds its room. That is the end of the wait, and no sign of a ring that is too small.
void TaskWindow::reclaim_stragglers() {
  has_waited_ = false;
  for (FinishedLog& log : logs_.all().subspan(1)) {
    log.note_promises();
    wait_until(Resource::kWait, [&] { return !log.owes_noted_entries(); });
  }
}

// Fetches freed slots back from other cores a few at a time, so that the wait passes in kernels.
void TaskWindow::prepare_next_batch(uint32_t ran, uint32_t& unfetched) {
  if (ran % tuning::kTasksBetweenReclaims == 0) {
    const uint32_t before = in_flight();
    drain_logs();
    unfetched = before - in_flight();
  }
  for (uint32_t left = tuning::kSlotsFetchedATask; left != 0 && unfetched != 0; --left)
    prefetch_slot(--unfetched);
}

void TaskWindow::work_down_to(uint32_t kept) {
  uint32_t ran = 0;
  uint32_t unfetched = 0;
  scheduler_.help_while([&](bool idle) {
    if (idle || scheduler_.tasks_are_long() || scheduler_.some_core_sleeps()) return false;
    prepare_next_batch(++ran, unfetched);
    return in_flight() > kept;
  });
}

void TaskWindow::free_slot(Finished finished) {
  Slot& slot = slots_[finished.task];
  map_.retire(finished.task);
  use_count_ -= slot.use_count;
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

  slot.profile->note_finished(finished.kernel_ns);
  free_slots_.give_back(finished.task);
}

}  // namespace rondo

#include "orchestrator/task_window.h"

#include "base/build.h"
#include "base/tuning.h"
#include "orchestrator/task_window_inline.h"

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
    return {std::max<uint64_t>(slots, RONDO_MAX_TENSORS) + cores - 1,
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
      tuning::kLargestBatch));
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
      !free_slots_.reserve(allocator, static_cast<uint32_t>(slots)) ||
      !chunks_.reserve(allocator, chunks) || !free_chunks_.reserve(allocator, chunks) ||
      !by_id_.reserve(allocator, std::bit_floor(std::min<uint64_t>(slots, 1 << 16))) ||
      !spill_.reserve(allocator, spill) ||
      !inline_uses_.reserve(allocator, slots * InlineArgs::kCapacity) ||
      !map_.reserve(allocator, {slots, uses + (kIsBare ? 1 : uses / 8), true}) ||
      !logs_.reserve(allocator, scheduler_.log_count(), slots)) {
    return false;
  }
  // The tasks of devices and children cost far more than their inference, and small rings are
  // chosen to save memory.
  if (!kIsMinimal && scheduler_.attended() == nullptr && slots > tuning::kMostSlotsOfSmallRings &&
      !predictor().reserve(allocator, slots))
    return false;
  set_.states = states_.data();
  set_.launches = launches_.data();
  set_.inline_args = inline_args_.data();
  set_.logs = logs_.all().data();
  slot_capacity_ = slots;
  edge_capacity_ = edges;
  use_capacity_ = uses;
  return true;
}

void TaskWindow::begin_run() {
  until_reclaim_ = 2 * tuning::kSubmitsALog;
  if (kIsMinimal || !scheduler_.chip_info().is_seeded || !predictor().is_reserved()) return;
  // A seed must repeat this run alone, and should predict even a short loop.
  constexpr uint32_t kShortestRepeats[] = {1, 1, 16, tuning::kShortestRepeat};
  predictor().forget(kShortestRepeats[platform::seeded_choice(scheduler_.chip(), 0) / 8 %
                                      std::size(kShortestRepeats)]);
}

void TaskWindow::end_run() {
  free_slots_.clear();
  free_chunks_.clear();
  map_.end_run();
  kernels_.end_run();
  logs_.rewind_if_far();
  is_predicting_ = false;
  if constexpr (!kIsMinimal) predictor().end_run();
}

bool TaskWindow::could_hold(const Submission& submission) const {
  return submission.tensor_count() <= use_capacity_ &&
         spill_.could_hold(spill_bytes_for(submission));
}

inline void TaskWindow::free_room(TaskIndex task) {
  const Slot& slot = slots_[task];
  if (kIsMinimal || (slot.state & kIsListed) != 0) map_.retire(task);
  if (!kIsMinimal && (slot.state & kBorrows) != 0) predictor().drop_borrower();
  use_count_ -= slot.use_count;
  if (slot.spill != nullptr) spill_.give_back(slot.spill, size_t{1} << slot.spill_order);
}

RONDO_HOT_INLINE inline void TaskWindow::free_slot(Finished finished) {
  const TaskIndex task = finished.task;
  Slot& slot = slots_[task];
  if (kIsMinimal || (slot.state & kHasRoom) != 0) free_room(task);
  if constexpr (!kIsMinimal) {
    predictor().retire(slot.id);
    if ((slot.state & kIsPassed) != 0) predictor().empty_cell(slot.cell, task);
  }
  slot.ring->task_window.give_back(1);
  slot.ring->dep_pool.give_back(slot.edge_count);
  if (slot.cursor.count > TaskSlotState::kInlineSuccessors) {
    SuccessorChunk* const* chunk = &states_[task].more_successors;
    for (uint32_t left = SuccessorCursor::chunks_for(slot.cursor.count); left != 0;
         --left, chunk = &(*chunk)->next) {
      free_chunks_.give_back(static_cast<uint32_t>(*chunk - chunks_.data()));
    }
  }
  if (indexes_ids_) [[unlikely]] {
    TaskIndex* link = &id_bucket(slot.id);
    while (*link != task) link = &slots_[*link].next_by_id;
    *link = slot.next_by_id;
  }
  slot.id = 0;

  slot.profile->note_finished(finished.kernel_ns);
  free_slots_.give_back(task);
}

TaskIndex TaskWindow::add_inferred(const Submission& submission, rondo_task_id id, Ring& ring,
                                   uint64_t manual) {
  reclaim_if_due();
  Carver spill(nullptr);
  // A copy bears the id of the task that it serves, and no explicit edge may find it by that.
  constexpr rondo_task_id kOfACopy = uint64_t{1} << 63;
  const bool is_copy = !submission.is_plain && submission.is_copy();
  const TaskIndex task = open_slot(submission, is_copy ? id | kOfACopy : id, ring, spill);
  begin_in_map(task, manual);
  if (submission.part != Part::kWhole) [[unlikely]]
    map_.begin_part(submission);
  TaskLaunch& launch = launches_[task];
  write_launch(submission, states_[task], id, launch, inline_args_[task].args, spill,
               [&](const rondo_args& args, rondo_arg* interned) { map_.use_all(args, interned); });
  if (launch.plan != nullptr && !admit_plan(task)) [[unlikely]]
    return kNoTask;
  add_explicit_edges(submission);
  await_edge_room(ring);
  if (!kIsMinimal && launch.plan != nullptr && launch.plan->issue != nullptr) [[unlikely]] {
    link_in_order(task, ring);
  } else {
    const std::span<const TaskIndex> predecessors = map_.predecessors();
    if constexpr (!kIsBare) {
      for (const TaskIndex predecessor : predecessors) prefetch_for_write(&states_[predecessor]);
    }
    link(task, predecessors, ring);
  }
  return task;
}

// A refusal frees the slot. It fails the run, so the task's uses can mislead no later task.
bool TaskWindow::admit_plan(TaskIndex task) {
  TaskPlan& plan = *launches_[task].plan;
  if (plan.is_gang && !scheduler_.gangs().admit(plan)) {
    free_slot({task, 0});
    return false;
  }
  scheduler_.expect_plans(*set_.run);
  return true;
}

void TaskWindow::adopt(const Submission& submission, rondo_task_id id, Ring& ring,
                       uint64_t manual) {
  Carver spill(nullptr);
  if constexpr (!kIsMinimal) predictor().lose_track();
  free_slots_.clear();
  begin_in_map(open_slot(submission, id, ring, spill), manual);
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
  wait_until(Resource::kDepPool, [&] { return map_.unretired_predecessors() <= edge_room(ring); });
}

[[gnu::noinline]] void TaskWindow::link_in_order(TaskIndex task, Ring& ring) {
  TaskPlan& plan = *launches_[task].plan;
  auto& executor = *static_cast<InOrderExecutor*>(plan.executor);
  const auto add = [&](TaskIndex from, bool is_only_one) {
    const TaskPlan* earlier = launches_[from].plan;
    const bool is_in_order = earlier != nullptr && earlier->executor == &executor;
    return !(is_in_order && executor.follow_if_issued(plan, *earlier)) &&
           add_edge(from, {task, is_only_one, is_in_order});
  };
  const Lock lock(executor.mutex());
  if (add_edges(task, map_.predecessors(), ring, add)) executor.post_before_poll(plan);
}

void TaskWindow::reclaim() {
  until_reclaim_ = tuning::kSubmitsALog * logs_.watched_count();
  if (in_flight() != 0) logs_.drain([&](Finished finished) { free_slot(finished); });
}

void TaskWindow::wait_for(const rondo_tensor& tensor, bool write, rondo_task_id next_id) {
  has_waited_ = false;
  if (kIsMinimal || !wait_as_predicted(tensor, write, next_id)) {
    if (in_flight() == 0) return;
    list_predicted();
    map_.query(map_.intern(tensor), write);
    wait_until(Resource::kWait, [&] { return map_.unretired_predecessors() == 0; });
  }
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

void TaskWindow::work_down_to(uint32_t kept) {
  uint32_t ran = 0;
  scheduler_.help_while([&](bool idle) {
    if (idle || scheduler_.tasks_are_long() || scheduler_.some_core_sleeps()) return false;
    if (++ran % tuning::kTasksBetweenReclaims == 0) reclaim();
    return in_flight() > kept;
  });
}

}  // namespace rondo

// Predicts each submit and wait from the last time round, so that it needs no inference.
//
// It follows the calls through the steps that it has learnt. Calls that equal one step after
// another make a stretch, and the steps' edges order the tasks of a stretch among themselves. So
// those edges are all that a task needs, unless a task from before the stretch is unfinished. Until
// then the window infers as usual. A call that is not the expected one begins a new stretch, at an
// equal step or at a new one. Every call is compared in full, so a wrong guess costs only time.
//
// A program that does not repeat is left alone for longer and longer.
#pragma once

#include "orchestrator/predicted_steps.h"

namespace rondo {

class Predictor {
 public:
  using Step = PredictedStep;

  // The window, before a call.
  struct Moment {
    uint32_t in_flight;
    rondo_task_id next_id;
  };

  // Until this, it predicts nothing.
  [[nodiscard]] bool reserve(const Allocator& allocator, uint64_t slot_count);
  [[nodiscard]] bool is_reserved() const { return rest_ != kNever; }
  // Only while no task is in flight.
  void forget(uint32_t shortest_repeat);
  void end_run() {
    starts_run_ = true;
    trust_all();
    first_unvisited_ = position_;
  }

  // ---- For each call: meet() unless it is the expected one, the step's edges, then pass() ----

  [[nodiscard]] const Step& expected() const { return *expected_; }
  [[nodiscard]] uint64_t name_of_expected() const { return steps_.name_of(*expected_); }
  // Whether this call is to be ignored.
  bool rests() {
    if (rest_ <= 1) return false;
    rest_ -= static_cast<uint64_t>(rest_ != kNever);
    return true;
  }
  // Makes the expected step one that equals the call. False if there is none; do not pass() then.
  bool meet(uint16_t key, const rondo_arg* args, Moment moment);
  // A wait orders no tasks, so one that is not expected need not end a stretch.
  bool meet_wait(const rondo_arg& arg, Moment moment);
  // In place of meet(), for a task that no step can stand for.
  void lose_track() {
    expected_ = &kNoStep;
    ++misses_;
  }

  // Whether the expected step's edges are all that the call needs.
  [[nodiscard]] bool is_sure() const { return older_tasks_ == 0; }
  // The unretired task so many calls back, or kNoTask.
  [[nodiscard]] TaskIndex task_at(uint32_t distance) const {
    return cells_[(static_cast<uint32_t>(position_) - distance) & cell_mask_];
  }

  // Lists the expected step's unretired predecessors, and returns the end. It may write one more.
  TaskIndex* list_predecessors(TaskIndex* list) const {
    const TaskIndex* const cells = cells_.data();
    const size_t mask = cell_mask_;
    const auto position = static_cast<size_t>(position_);
    for (const uint16_t distance : expected_->edges()) {
      const TaskIndex task = cells[(position - distance) & mask];
      *list = task;
      list += static_cast<size_t>(task != kNoTask);
    }
    return list;
  }

  // Before pass(), cells must be cleared if this says so. If some are in use, all tasks must first
  // be in the window's map.
  [[nodiscard]] bool must_clear_cells() const { return position_ % kCellsCleared == 0; }
  [[nodiscard]] bool next_cells_are_in_use() const;
  void clear_next_cells() { std::fill_n(&cells_[cell()], kCellsCleared, kNoTask); }

  // Where pass() will keep its task.
  [[nodiscard]] uint16_t cell() const { return static_cast<uint16_t>(position_ & cell_mask_); }
  // `task` is kNoTask for a call that is over. True if turn() must follow.
  [[nodiscard]] bool pass(TaskIndex task) {
    cells_[cell()] = task;
    ++position_;
    return expected_++->turn != Step::Turn::kNone;
  }
  void turn(Moment after);

  // ---- Tasks ----

  void note_inferred() { ++misses_; }

  // Visits, oldest first, the unretired tasks that have been passed since this was last called.
  [[nodiscard]] bool has_unvisited() const { return first_unvisited_ != position_; }
  template <class Visit>
  void visit_latest(Visit visit) {
    uint64_t at = std::exchange(first_unvisited_, position_);
    for (at = position_ - std::min<uint64_t>(position_ - at, cells_.size()); at != position_;
         ++at) {
      const TaskIndex task = cells_[static_cast<size_t>(at & cell_mask_)];
      if (task != kNoTask) visit(task);
    }
  }

  // The steps are kept for as long as a task has their descriptors. Only tasks that have outlived
  // their stretch need counting.
  void add_borrower() { ++borrowers_; }
  void drop_borrower() { --borrowers_; }

  // For every task.
  void retire(rondo_task_id id) { older_tasks_ -= static_cast<uint32_t>(id < stretch_first_id_); }
  // For one that was passed.
  void empty_cell(uint16_t cell, TaskIndex task) {
    if (cells_[cell] == task) cells_[cell] = kNoTask;
  }

 private:
  static constexpr uint32_t kCellsCleared = 64;
  static constexpr uint64_t kNever = UINT64_MAX;
  static constexpr Step kNoStep{};

  void begin_stretch(const Step& step, Moment moment);
  void trust_all() { stretch_first_id_ = older_tasks_ = 0; }
  bool find_or_learn(uint16_t key, const rondo_arg* args, Moment moment);
  void review();

  const Step* expected_ = &kNoStep;
  uint64_t position_ = 0;  // Counts the calls that have been passed.
  rondo_task_id stretch_first_id_ = 0;
  uint32_t older_tasks_ = 0;  // Unretired, and from before the stretch.
  uint32_t cell_mask_ = 0;
  SparseArray<TaskIndex> cells_;  // By position: a ring that reaches further back than any edge.

  uint64_t stretch_position_ = 0;
  uint64_t first_unvisited_ = 0;
  uint32_t borrowers_ = 0;
  bool starts_run_ = true;
  // The first steps of the latest runs.
  const Step* run_starts_[8] = {};
  uint32_t run_start_count_ = 0;

  uint64_t rest_ = kNever;  // Calls to ignore. At 1 it waits to forget the steps, and 0 is at work.
  uint64_t last_rest_ = 0;
  uint64_t misses_ = 0;  // Calls that were inferred since the last review.
  uint64_t review_position_ = 0;
  uint32_t shortest_repeat_ = 0;
  PredictedSteps steps_;
};

}  // namespace rondo

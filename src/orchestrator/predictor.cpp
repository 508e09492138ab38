#include "orchestrator/predictor.h"

#include <bit>

#include "base/tuning.h"

namespace rondo {

bool Predictor::reserve(const Allocator& allocator, uint64_t slot_count) {
  const auto cells = static_cast<uint32_t>(
      std::min(std::bit_floor(tuning::kStepsASlot * slot_count), tuning::kMostSteps));
  rest_ = kNever;
  if (!cells_.reserve(allocator, cells) || !steps_.reserve(allocator, cells - kCellsCleared))
    return false;
  cell_mask_ = cells - 1;
  position_ = first_unvisited_ = 0;
  forget(std::min(tuning::kShortestRepeat, cells / 8));
  return true;
}

void Predictor::forget(uint32_t shortest_repeat) {
  steps_.clear(shortest_repeat_ = shortest_repeat);
  expected_ = &kNoStep;
  rest_ = last_rest_ = misses_ = run_start_count_ = 0;
  review_position_ = position_;
}

bool Predictor::next_cells_are_in_use() const {
  if (position_ <= cell_mask_) return false;
  TaskIndex all = kNoTask;
  for (const TaskIndex task :
       std::span<const TaskIndex, kCellsCleared>(&cells_[cell()], kCellsCleared))
    all &= task;
  return all != kNoTask;
}

void Predictor::begin_stretch(const Step& step, Moment moment) {
  expected_ = &step;
  stretch_position_ = position_;
  stretch_first_id_ = moment.next_id;
  older_tasks_ = moment.in_flight;
}

bool Predictor::meet(uint16_t key, const rondo_arg* args, Moment moment) {
  if (rest_ == 1 && borrowers_ == 0) {
    const uint64_t last_rest = last_rest_;
    forget(shortest_repeat_);
    last_rest_ = last_rest;
  }
  // Learning a whole list of steps does not bring a review by itself.
  if (rest_ == 0 && misses_ > steps_.capacity() + steps_.capacity() / 4) review();
  const bool is_met =
      rest_ == 0 && (expected_->equals(key, args) || find_or_learn(key, args, moment));
  starts_run_ = false;
  if (!is_met) lose_track();
  return is_met;
}

bool Predictor::meet_wait(const rondo_arg& arg, Moment moment) {
  if (expected_->equals(Step::kWaitKey, &arg)) return true;
  // Runs of inline tasks would fill the steps with their waits.
  const bool is_worth_learning =
      expected_ == steps_.end() && (moment.in_flight != 0 || expected_[-1].key != Step::kWaitKey);
  return is_worth_learning && meet(Step::kWaitKey, &arg, moment);
}

bool Predictor::find_or_learn(uint16_t key, const rondo_arg* args, Moment moment) {
  const Step* const end = steps_.end();
  const Step* step = nullptr;
  if (starts_run_) {
    const std::span starts(run_starts_, std::min<size_t>(run_start_count_, std::size(run_starts_)));
    for (const Step* start : starts) {
      if (start->equals(key, args)) step = start;
    }
  }
  const bool is_new_start = starts_run_ && step == nullptr;
  // While it learns it goes on past steps that it knows, or it would never see a whole loop.
  if (step == nullptr && (expected_ != end || steps_.is_full())) step = steps_.find(key, args);
  if (step == nullptr) {
    step = steps_.append(key, args);
    if (step == nullptr) return false;
    ++misses_;
  }
  if (is_new_start) run_starts_[run_start_count_++ % std::size(run_starts_)] = step;
  // The step that closes a loop has lost its edges to what came before that.
  if (step != expected_ || step->turn == Step::Turn::kLoop) begin_stretch(*step, moment);
  return true;
}

void Predictor::turn(Moment after) {
  const Step& last = expected_[-1];
  if (last.turn == Step::Turn::kIntoLoop) return begin_stretch(*expected_, after);
  expected_ -= last.lap_length;
  if (last.turn == Step::Turn::kChainedLoop && position_ - stretch_position_ >= last.lap_length)
    trust_all();
}

void Predictor::review() {
  const bool has_paid = position_ - review_position_ >= tuning::kCallsAMissThatPay * misses_;
  review_position_ = position_;
  misses_ = 0;
  if (has_paid) {
    last_rest_ = 0;
    rest_ = static_cast<uint64_t>(steps_.is_full());
  } else {
    rest_ = last_rest_ = std::clamp(4 * last_rest_, uint64_t{steps_.capacity()} * 2,
                                    steps_.capacity() * tuning::kLongestRestInSteps);
  }
}

}  // namespace rondo

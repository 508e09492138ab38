#include "orchestrator/predicted_steps.h"

#include <bit>

#include "base/tuning.h"

namespace rondo {
namespace {

constexpr uint32_t kFirstStepBuckets = 64, kBucketsAStep = 4;
constexpr int kContextShift = 4;  // So a context is 8 steps.

bool needs_no_check(const rondo_arg& arg) {
  const rondo_tensor& view = *arg.tensor;
  return view.ndim != 0 && view.space == 0 && (view.flags == 0 || !writes(arg.access));
}

// Whether it follows its own last time, or else can follow nothing.
bool is_chained(const PredictedStep& step) {
  bool reads = false;
  for (const rondo_arg& arg : std::span(step.args, step.view_count())) {
    if ((arg.access & RONDO_NO_DEP) != 0 || is_empty(*arg.tensor)) continue;
    if ((arg.access & RONDO_OUT) != 0) return true;
    reads = true;
  }
  return !reads || step.key == PredictedStep::kWaitKey;
}

}  // namespace

bool PredictedStep::equals(uint16_t given_key, const rondo_arg* given) const {
  if (key != given_key) return false;
  for (uint32_t i = 0; i < view_count(); ++i) {
    const rondo_tensor& view = *args[i].tensor;
    if (given[i].tensor->data != view.data || given[i].access != args[i].access ||
        !same_geometry(view, *given[i].tensor))
      return false;
  }
  return true;
}

bool PredictedSteps::reserve(const Allocator& allocator, uint32_t capacity) {
  capacity_ = capacity;
  const uint64_t args = tuning::kViewsAStep * capacity;
  return map_.reserve(allocator, {capacity, capacity / 2, false, true}) &&
         steps_.reserve(allocator, capacity + 1) && marks_.reserve(allocator, capacity) &&
         args_.reserve(allocator, args + tuning::kStepViewsFetchedAhead) &&
         uses_.reserve(allocator, args) &&
         distances_.reserve(allocator, tuning::kEdgesAStep * capacity) &&
         buckets_.reserve(allocator, std::bit_ceil(kBucketsAStep * capacity));
}

void PredictedSteps::clear(uint32_t shortest_repeat) {
  map_.clear();
  ++clear_count_;
  steps_[0] = {};
  bucket_mask_ = kFirstStepBuckets - 1;
  std::fill_n(buckets_.data(), kFirstStepBuckets, 0);
  context_ = count_ = arg_count_ = edge_count_ = repeat_length_ = 0;
  shortest_repeat_ = shortest_repeat;
  is_full_ = false;
}

uint32_t PredictedSteps::hash_of(uint16_t key, const rondo_arg* args) {
  uint64_t hash = key;
  for (const rondo_arg& arg : std::span(args, key == Step::kWaitKey ? 1 : key)) {
    const auto length = static_cast<uint64_t>(arg.tensor->ndim != 0 ? arg.tensor->shape[0] : 0);
    hash = (hash + address_of(*arg.tensor) + (length << 24) + arg.access) * kHashFactor;
  }
  return static_cast<uint32_t>(hash >> 32);
}

const PredictedStep* PredictedSteps::find(uint16_t key, const rondo_arg* args) const {
  const uint32_t hash = hash_of(key, args);
  if (bucket(hash) == 0) return nullptr;
  const Step& step = steps_[bucket(hash) - 1U];
  return step.hash == hash && step.equals(key, args) ? &step : nullptr;
}

const PredictedStep* PredictedSteps::append(uint16_t key, const rondo_arg* args) {
  if (is_full_) return nullptr;
  Step step{.args = args_.data() + arg_count_,
            .distances = distances_.data() + edge_count_,
            .hash = hash_of(key, args),
            .key = key};
  if (!infer(step, args)) {
    is_full_ = true;
    return nullptr;
  }
  if (key != Step::kWaitKey && std::all_of(step.args, step.args + key, needs_no_check))
    step.unchecked_key = key;
  if (kBucketsAStep * count_ > bucket_mask_) double_buckets();
  const Step& added = steps_[count_] = step;
  follow_twin(added, enter_in_buckets(count_));
  steps_[++count_] = {};

  if (repeat_length_ == 0) return &added;
  if (twin_->lap_length != 0) return twin_;
  const auto lap_length = static_cast<uint32_t>(&added - twin_);
  if (repeat_length_ >= std::max(lap_length, shortest_repeat_)) close_loop(lap_length);
  return &added;
}

// Where nothing retires, a task can have as many neighbours and edges as there are tasks before it.
bool PredictedSteps::infer(Step& step, const rondo_arg* args) {
  const uint32_t count = step.view_count();
  if (count_ == capacity_ || count > uses_.size() - arg_count_ || count > map_.view_room() ||
      map_.neighbours_met() > tuning::kNeighboursAStep * (count_ + tuning::kStepsOnTrust) ||
      edge_count_ > 2 * tuning::kEdgesAStep * (count_ + tuning::kStepsOnTrust))
    return false;
  if (step.key == Step::kWaitKey) {
    const ViewId view = map_.intern(*args[0].tensor);
    args_[arg_count_] = {&map_.descriptor(view), args[0].access, 0};
    map_.query(view, writes(args[0].access));
  } else {
    map_.begin_task(count_, 0, uses_.data() + arg_count_);
    map_.use_all({args, nullptr, count, 0}, args_.data() + arg_count_);
  }
  const std::span<const TaskIndex> predecessors = map_.predecessors();
  if (predecessors.size() > distances_.size() - edge_count_) return false;
  if (predecessors.size() > 1) mark_covered(predecessors);
  const auto own = static_cast<uint16_t>(count_);
  uint16_t edge_count = 0;
  for (const TaskIndex earlier : predecessors) {
    const Marks& marks = marks_[earlier];
    const bool is_covered =
        marks.covered_for == own ||
        (marks.wide_follower != 0 && marks_[marks.wide_follower].precedes == own);
    if (!is_covered) step.distances[edge_count++] = static_cast<uint16_t>(own - earlier);
  }
  step.edge_count = edge_count;
  marks_[own] = {};
  if (edge_count > tuning::kMostEdgesCompared && step.key != Step::kWaitKey) {
    for (const uint16_t distance : step.edges()) marks_[own - distance].wide_follower = own;
  }
  edge_count_ += step.edge_count;
  arg_count_ += count;
  return true;
}

inline void PredictedSteps::mark_covered(std::span<const TaskIndex> predecessors) {
  const auto own = static_cast<uint16_t>(count_);
  for (const TaskIndex earlier : predecessors) {
    marks_[earlier].precedes = own;
    if (steps_[earlier].edge_count > tuning::kMostEdgesCompared) continue;
    for (const uint16_t distance : steps_[earlier].edges())
      marks_[earlier - distance].covered_for = own;
  }
}

// Returns what the bucket of its context held.
inline uint16_t PredictedSteps::enter_in_buckets(uint32_t index) {
  const auto entry = static_cast<uint16_t>(index + 1);
  context_ = (context_ << kContextShift) + steps_[index].hash;
  const uint16_t earlier = std::exchange(bucket(~context_), entry);
  bucket(steps_[index].hash) = entry;
  return earlier;
}

void PredictedSteps::double_buckets() {
  bucket_mask_ = 2 * bucket_mask_ + 1;
  std::fill_n(buckets_.data(), size_t{bucket_mask_} + 1, 0);
  context_ = 0;
  for (uint32_t index = 0; index < count_; ++index) enter_in_buckets(index);
}

inline void PredictedSteps::follow_twin(const Step& step, uint16_t candidate) {
  const auto is_twin = [&](const Step& other) {
    return other.hash == step.hash && other.equals(step.key, step.args);
  };
  if (repeat_length_ != 0 && is_twin(*++twin_)) {
    ++repeat_length_;
  } else if (candidate != 0 && is_twin(steps_[candidate - 1U])) {
    twin_ = &steps_[candidate - 1U];
    repeat_length_ = 1;
  } else {
    repeat_length_ = 0;
  }
}

void PredictedSteps::close_loop(uint32_t length) {
  const std::span lap(steps_.data() + (count_ - length), length);
  for (Step& step : lap) {
    const uint16_t* kept = std::remove_if(step.distances, step.distances + step.edge_count,
                                          [&](uint16_t distance) { return distance > length; });
    step.edge_count = static_cast<uint16_t>(kept - step.distances);
    step.lap_length = static_cast<uint16_t>(length);
  }
  const bool chained = std::ranges::all_of(lap, is_chained);
  lap.back().turn = chained ? Step::Turn::kChainedLoop : Step::Turn::kLoop;
  // That is `twin_`, which is in no loop.
  if (!chained) steps_[count_ - length - 1].turn = Step::Turn::kIntoLoop;
  repeat_length_ = 0;
}

}  // namespace rondo

// The submits and waits that a domain has learnt, in order, each with its views and its edges.
//
// The edges come from a TensorMap of its own in which nothing retires, so they do not depend on
// what had finished at the time. An edge is kept as a distance: so many steps back. Wherever the
// same steps come in the same order, they have the same edges among themselves.
//
// When the latest steps repeat those just before them, they become a loop. Within a loop no edge
// needs to go back further than one lap: whatever conflicts with a step from further back has come
// again since, or conflicts with the same step of the last lap.
#pragma once

#include "orchestrator/tensor_map.h"

namespace rondo {

struct PredictedStep {
  // A task's key is its number of views.
  static constexpr uint16_t kWaitKey = 0x8000 | 1, kNoKey = 0xFFFF;

  // What comes after a step, if not just the next one.
  enum class Turn : uint8_t {
    kNone,
    // The first step of its loop. A loop is chained if each step follows the same one of the last
    // lap, as a task that writes does, and so all that came before the loop and conflicts with it.
    kChainedLoop,
    kLoop,
    kIntoLoop,  // The next one, which is the first of a loop that is not chained.
  };

  const rondo_arg* args = nullptr;  // With lasting descriptors, which tasks may use as their own.
  uint16_t* distances = nullptr;
  uint32_t hash = 0;
  uint16_t key = kNoKey;
  // The key again if views that equal these are valid but for their stamps, and have a dimension.
  uint16_t unchecked_key = kNoKey;
  uint16_t edge_count = 0;
  uint16_t lap_length = 0;  // Of the loop that it is in, or 0.
  Turn turn = Turn::kNone;

  [[nodiscard]] uint32_t view_count() const { return key == kWaitKey ? 1 : key; }
  [[nodiscard]] std::span<const uint16_t> edges() const { return {distances, edge_count}; }
  [[nodiscard]] bool equals(uint16_t given_key, const rondo_arg* given) const;
};

class PredictedSteps {
 public:
  using Step = PredictedStep;

  // `capacity` is below 2^16.
  [[nodiscard]] bool reserve(const Allocator& allocator, uint32_t capacity);
  // Steps become a loop once they have repeated for `shortest_repeat`, and for a whole lap.
  void clear(uint32_t shortest_repeat);

  [[nodiscard]] uint32_t capacity() const { return capacity_; }
  [[nodiscard]] bool is_full() const { return is_full_; }
  // Where the next step will be. Until then, it equals nothing.
  [[nodiscard]] const Step* end() const { return steps_.data() + count_; }

  // Not 0, and never that of another step. Its low 16 bits are the step's place.
  [[nodiscard]] uint64_t name_of(const Step& step) const {
    return clear_count_ << 16 | static_cast<uint64_t>(&step - steps_.data());
  }

  // The latest such step, or null. It may miss one.
  [[nodiscard]] const Step* find(uint16_t key, const rondo_arg* args) const;

  // Returns the new step, or null if there is no room for it or inference has grown dear; it is
  // then full. If the step is where an older loop has come again, that loop's step is returned.
  const Step* append(uint16_t key, const rondo_arg* args);

 private:
  // Of a step, for leaving out the edges that others imply. Each names a later step, or is 0.
  struct Marks {
    uint16_t precedes;       // The latest that had it as a predecessor.
    uint16_t covered_for;    // The latest that follows it through another.
    uint16_t wide_follower;  // The latest that has an edge from it, among very many.
  };

  static uint32_t hash_of(uint16_t key, const rondo_arg* args);
  [[nodiscard]] uint16_t& bucket(uint32_t hash) const {
    return buckets_[static_cast<size_t>(hash * kHashFactor >> 32) & bucket_mask_];
  }
  [[nodiscard]] bool infer(Step& step, const rondo_arg* args);
  void mark_covered(std::span<const TaskIndex> predecessors);
  uint16_t enter_in_buckets(uint32_t index);
  void double_buckets();
  void follow_twin(const Step& step, uint16_t candidate);
  void close_loop(uint32_t length);

  TensorMap map_;
  SparseArray<Step> steps_;
  SparseArray<Marks> marks_;
  SparseArray<rondo_arg> args_;
  SparseArray<TensorMap::Use> uses_;  // One for each of `args_`.
  SparseArray<uint16_t> distances_;
  // A step's number plus one, or 0. Each is entered by its own hash, and by that of its context.
  SparseArray<uint16_t> buckets_;
  uint64_t clear_count_ = 0;
  uint32_t bucket_mask_ = 0;
  uint32_t context_ = 0;  // A hash of the last few steps.
  uint32_t capacity_ = 0;
  uint32_t count_ = 0;
  uint32_t arg_count_ = 0;
  uint32_t edge_count_ = 0;
  // The last `repeat_length_` steps equal as many that end at `twin_`.
  const Step* twin_ = nullptr;
  uint32_t repeat_length_ = 0;
  uint32_t shortest_repeat_ = 0;
  bool is_full_ = false;
};

}  // namespace rondo

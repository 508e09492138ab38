// The log of a run that is being recorded. It gives up at the first sign that a replay could not do
// what this run does, or that the recording would not fit its cache.
#pragma once

#include "replay/call_log.h"
#include "replay/heap_blocks.h"
#include "tensor/overlap.h"

namespace rondo {

class RecordingLog final : public CallListener {
 public:
  RecordingLog(const Allocator& allocator, uint64_t byte_limit)
      : log_(allocator, byte_limit), blocks_(allocator) {}

  void add_node(const Submission& submission) override;
  void add_predicted_node(const Submission& submission, uint64_t step) override;
  void add_scope_begin(bool manual) override { log_.add_scope_begin(manual); }
  void add_scope_end() override { log_.add_scope_end(); }
  bool add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) override;
  void add_release(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) override;
  void move_private(std::span<std::byte> from, std::byte* to) override {
    log_.move_private(from, to);
  }
  void add_wait(const rondo_tensor& /*tensor*/, uint32_t /*access*/) override {
    give_up(RONDO_MISS_WAITED);
  }

  // Scalars that point into this span, or to its end, may be addresses in the arguments.
  void watch(const Footprint& arguments) { log_.suspect_scalars(arguments.begin, arguments.end); }

  // What a replay could not do, as a RONDO_MISS_* value. The log's result tells of its size.
  [[nodiscard]] uint32_t obstacle() const { return obstacle_; }
  [[nodiscard]] const CallLog& log() const { return log_; }

 private:
  void give_up(uint32_t obstacle);
  void check_unfilled(const Submission& submission);

  CallLog log_;
  HeapBlocks blocks_;
  uint64_t unused_blocks_ = 0;
  uint32_t obstacle_ = RONDO_MISS_NONE;
};

}  // namespace rondo

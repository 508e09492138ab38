// The log of a run that is being recorded. It gives up at the first sign that a replay could not do
// what this run does, or that the recording would not fit its cache.
#pragma once

#include "replay/call_log.h"
#include "replay/heap_blocks.h"

namespace rondo {

class RecordingLog final : public CallListener {
 public:
  RecordingLog(const Allocator& allocator, uint64_t byte_limit)
      : byte_limit_(byte_limit), log_(allocator), blocks_(allocator) {}

  void add_node(const Submission& submission) override;
  void add_scope_begin(bool manual) override {
    if (goes_on()) log_.add_scope_begin(manual);
  }
  void add_scope_end() override {
    if (goes_on()) log_.add_scope_end();
  }
  bool add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) override;
  void add_release(uint32_t /*ring*/, const Heap& /*heap*/, std::byte* /*memory*/,
                   uint64_t /*bytes*/) override {
    obstacle_ = RONDO_MISS_TOO_LARGE;
  }
  void add_wait(const rondo_tensor& /*tensor*/, uint32_t /*access*/) override {
    if (goes_on()) obstacle_ = RONDO_MISS_WAITED;
  }

  // Why it gave up, as a RONDO_MISS_* value.
  [[nodiscard]] uint32_t obstacle() const { return obstacle_; }
  [[nodiscard]] bool out_of_memory() const { return out_of_memory_; }
  [[nodiscard]] const CallLog& log() const { return log_; }

 private:
  bool goes_on() {
    if (obstacle_ == RONDO_MISS_NONE && log_.compiled_bytes() > byte_limit_)
      obstacle_ = RONDO_MISS_TOO_LARGE;
    return obstacle_ == RONDO_MISS_NONE;
  }
  void check_unfilled(const rondo_tensor& tensor);

  uint64_t byte_limit_;
  CallLog log_;
  HeapBlocks blocks_;
  uint64_t unused_blocks_ = 0;
  uint32_t obstacle_ = RONDO_MISS_NONE;
  bool out_of_memory_ = false;
};

}  // namespace rondo

#include "replay/recording_log.h"

namespace rondo {

void RecordingLog::give_up(uint32_t obstacle) {
  unused_blocks_ = 0;
  if (log_.result() != LogResult::kDone) return;
  obstacle_ = obstacle;
  log_.lose(LogResult::kInterrupted);
}

// What the orchestration itself stored in a block would be missing in a replay.
[[gnu::noinline]] void RecordingLog::check_unfilled(const Submission& submission) {
  for (const rondo_task& member : submission.members) {
    for (const rondo_arg& arg : std::span(member.args.tensors, member.args.tensor_count)) {
      HeapBlocks::Block* block = blocks_.find(address_of(*arg.tensor));
      if (block == nullptr || std::exchange(block->used, true)) continue;
      --unused_blocks_;
      if (is_unfilled({block->memory, static_cast<size_t>(block->bytes)})) continue;
      give_up(RONDO_MISS_FILLED);
      return;
    }
  }
}

void RecordingLog::add_node(const Submission& submission) {
  if (kIsMinimal && submission.part != Part::kWhole) give_up(RONDO_MISS_TOO_LARGE);
  if (unused_blocks_ != 0 && log_.result() == LogResult::kDone) [[unlikely]]
    check_unfilled(submission);
  log_.add_node(submission);
}

void RecordingLog::add_predicted_node(const Submission& submission, uint64_t step) {
  if (kIsMinimal || unused_blocks_ != 0) [[unlikely]] {
    add_node(submission);
  } else {
    log_.add_predicted_node(submission, step);
  }
}

bool RecordingLog::add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) {
  // Such a block would be at no fixed offset in a replay.
  if (bytes != 0 && !heap.reserves(memory)) give_up(RONDO_MISS_TOO_LARGE);
  log_.add_alloc(ring, heap, memory, bytes);
  if (log_.result() != LogResult::kDone || bytes == 0) return false;
  if (!blocks_.add(ring, memory, bytes)) {
    log_.lose(LogResult::kOutOfMemory);
    return false;
  }
  mark_unfilled({memory, static_cast<size_t>(bytes)});
  ++unused_blocks_;
  return true;
}

void RecordingLog::add_release(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) {
  if constexpr (kIsMinimal) {
    give_up(RONDO_MISS_TOO_LARGE);
  } else {
    log_.add_release(ring, heap, memory, bytes);
  }
}

}  // namespace rondo

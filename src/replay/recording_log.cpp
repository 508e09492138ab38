#include "replay/recording_log.h"

namespace rondo {

// What the orchestration itself stored in a block would be missing in a replay.
void RecordingLog::check_unfilled(const rondo_tensor& tensor) {
  HeapBlocks::Block* block = blocks_.find(address_of(tensor));
  if (block == nullptr || std::exchange(block->used, true)) return;
  --unused_blocks_;
  if (!is_unfilled({block->memory, static_cast<size_t>(block->bytes)}))
    obstacle_ = RONDO_MISS_FILLED;
}

void RecordingLog::add_node(const Submission& submission) {
  if (submission.part != Part::kWhole || (submission.members[0].flags & kTaskCommutes) != 0)
    obstacle_ = RONDO_MISS_TOO_LARGE;
  if (!goes_on()) return;
  log_.add_node(submission);
  if (unused_blocks_ == 0) return;
  for (const rondo_task& member : submission.members) {
    for (const rondo_arg& arg : std::span(member.args.tensors, member.args.tensor_count))
      check_unfilled(*arg.tensor);
  }
}

bool RecordingLog::add_alloc(uint32_t ring, const Heap& heap, std::byte* memory, uint64_t bytes) {
  if (!goes_on()) return false;
  log_.add_alloc(ring, heap, memory, bytes);
  mark_unfilled({memory, static_cast<size_t>(bytes)});
  ++unused_blocks_;
  if (blocks_.add(ring, memory, bytes)) return true;
  out_of_memory_ = true;
  obstacle_ = RONDO_MISS_TOO_LARGE;
  return false;
}

}  // namespace rondo

// Finding, making and evicting buffers.
#include "base/assert.h"
#include "memory/residency.h"

namespace rondo {

void Residency::list_as_newest(BufferId buffer) {
  Ages& ages = ages_[buffers_[buffer].space];
  buffers_[buffer].newer = kNoEntry;
  buffers_[buffer].older = ages.newest;
  (ages.newest == kNoEntry ? ages.oldest : buffers_[ages.newest].newer) = buffer;
  ages.newest = buffer;
}

void Residency::unlist(BufferId buffer) {
  const Buffer& entry = buffers_[buffer];
  Ages& ages = ages_[entry.space];
  (entry.older == kNoEntry ? ages.oldest : buffers_[entry.older].newer) = entry.newer;
  (entry.newer == kNoEntry ? ages.newest : buffers_[entry.newer].older) = entry.older;
}

BufferId Residency::find_buffer(const Box& box, uint32_t space,
                                FunctionRef<bool(const Box&, uint64_t)> suits) {
  // The one with the most to offer, so that the least has to be copied.
  BufferId best = kNoEntry;
  uint64_t most = 0;
  for (const PieceId piece : pieces_.overlapping(box)) {
    const Buffer& buffer = buffers_[pieces_[piece].buffer];
    const uint64_t bytes = bytes_in(pieces_[piece].box);
    if (buffer.space != space || bytes <= most || !suits(buffer.box, buffer.memory)) continue;
    best = pieces_[piece].buffer;
    most = bytes;
  }
  if (best == kNoEntry) return kNoEntry;
  ++buffers_[best].pins;
  unlist(best);
  list_as_newest(best);
  return best;
}

// For a buffer that is pinned already.
bool Residency::pin_if(BufferId buffer, FunctionRef<bool(const Box&, uint64_t)> suits) {
  if (!suits(buffers_[buffer].box, buffers_[buffer].memory)) return false;
  ++buffers_[buffer].pins;
  return true;
}

uint64_t Residency::buffer_bytes(const Box& box, bool keeps_alignment) {
  const uint64_t lead = keeps_alignment ? box.begin % RONDO_HEAP_ALIGN : 0;
  return align_up(saturating_add(lead, bytes_in(box)), BufferPool::kAlignment);
}

BufferId Residency::make_buffer(const Box& box, uint32_t space, bool keeps_alignment) {
  if (!buffers_.reserve(buffers_.size() + 1)) {
    is_out_of_memory_ = true;
    return kNoEntry;
  }
  BufferPool& pool = *pools_[space];
  const uint64_t bytes = buffer_bytes(box, keeps_alignment);
  uint64_t block = pool.take(bytes);
  if (block == 0 && pool.grow(bytes)) block = pool.take(bytes);
  for (; block == 0; block = pool.take(bytes)) {
    // Pinning makes a buffer the newest, so none that is not pinned lies beyond one that is.
    const BufferId oldest = ages_[space].oldest;
    if (oldest == kNoEntry || buffers_[oldest].pins != 0) return kNoEntry;
    evict(oldest);
  }
  BufferId made = first_free_;
  if (made == kNoEntry) {
    made = static_cast<BufferId>(buffers_.size());
    buffers_.truncate(made + size_t{1});
  } else {
    first_free_ = buffers_[made].older;
  }
  const uint64_t memory = block + (keeps_alignment ? box.begin % RONDO_HEAP_ALIGN : 0);
  buffers_[made] = {box, block, memory, bytes, 0, space, 1, kNoEntry, kNoEntry, kNoEntry};
  list_as_newest(made);
  return made;
}

void Residency::unpin(BufferId buffer) {
  --buffers_[buffer].pins;
  free_if_unused(buffer);
}

rondo_tensor Residency::view_in(BufferId buffer, const rondo_tensor& view) const {
  rondo_tensor moved = view;
  [[maybe_unused]] const bool suits =
      move_into_packed(moved, buffers_[buffer].box, buffers_[buffer].memory);
  RONDO_ASSERT(suits);
  moved.space = buffers_[buffer].space;
  moved.origin = 0;
  return moved;
}

void Residency::free_if_unused(BufferId buffer) {
  Buffer& entry = buffers_[buffer];
  if (entry.first_piece != kNoEntry || entry.pins != 0) return;
  unlist(buffer);
  pools_[entry.space]->give_back(entry.block, entry.bytes);
  entry.older = std::exchange(first_free_, buffer);
}

void Residency::evict(BufferId buffer) {
  for (PieceId& first = buffers_[buffer].first_piece; first != kNoEntry;) {
    const Piece& piece = pieces_[first];
    if (piece.written != 0) copy(piece.box, piece.home, kHome, buffer);
    pieces_.remove(first, first);
  }
  free_if_unused(buffer);
}

void Residency::evict_all(uint32_t space) {
  while (ages_[space].oldest != kNoEntry) evict(ages_[space].oldest);
}

}  // namespace rondo

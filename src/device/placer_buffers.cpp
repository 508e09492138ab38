// Gives each view that a task uses away from home a buffer.
#include <cinttypes>

#include "device/placer.h"

namespace rondo {

// A kernel that writes one view must see that through any other that overlaps it.
void Placer::join_aliases() {
  for (uint32_t index = 0; index < uses_.size(); ++index) {
    Use& use = uses_[index];
    if (!use.is_away) continue;
    use.around = box_around(use.print);
    use.is_shared = use.around.step_count == 0 && use.print.step_count != 0;
    for (const Use& other : std::span(uses_.data(), index)) {
      if (!other.is_away || other.leader == use.leader || !(use.writes || other.writes) ||
          !overlaps(use.print, other.print))
        continue;
      const uint32_t kept = std::min(use.leader, other.leader);
      const uint32_t joined = std::max(use.leader, other.leader);
      uses_[kept].around = box_around(uses_[kept].around, uses_[joined].around);
      uses_[kept].is_shared = true;
      for (Use& member : std::span(uses_.data(), index + size_t{1})) {
        if (member.leader == joined) member.leader = kept;
      }
    }
  }
}

bool Placer::suits_all(uint32_t leader, const Box& box, uint64_t memory) const {
  const auto suits = [&](const Use& use) {
    if (use.leader != leader) return true;
    rondo_tensor moved = *use.view;
    return move_into_packed(moved, box, memory);
  };
  return uses_[leader].is_shared ? std::all_of(uses_.begin() + leader, uses_.end(), suits)
                                 : suits(uses_[leader]);
}

bool Placer::try_buffers(uint32_t space) {
  // Those that exist are pinned first, so that making the others cannot evict them.
  for (const bool makes : {false, true}) {
    for (uint32_t index = 0; index < uses_.size(); ++index) {
      Use& use = uses_[index];
      if (!use.is_away || use.buffer != kNoEntry) continue;
      if (use.leader != index) {
        use.buffer = uses_[use.leader].buffer;
        continue;
      }
      if (!makes) {
        use.buffer = residency_.find_buffer(
            use.around, space,
            [&](const Box& box, uint64_t memory) { return suits_all(index, box, memory); });
        continue;
      }
      // The same view twice needs one buffer, though neither use writes.
      const auto holds_it = [&](const Use& other) {
        return other.buffer != kNoEntry && other.leader == &other - uses_.data() &&
               other.print.begin == use.print.begin &&
               residency_.pin_if(other.buffer, [&](const Box& box, uint64_t memory) {
                 return suits_all(index, box, memory);
               });
      };
      if (const Use* twin = std::find_if(uses_.begin(), &use, holds_it); twin != &use) {
        use.buffer = twin->buffer;
        continue;
      }
      // Any views suit the plain range that they span.
      if (!suits_all(index, use.around, use.is_shared ? use.around.begin % RONDO_HEAP_ALIGN : 0)) {
        use.around = footprint_of_range(use.around.begin, use.around.end - use.around.begin);
        use.is_shared = true;
      }
      use.buffer = residency_.make_buffer(use.around, space, use.is_shared);
      if (use.buffer == kNoEntry) return false;
    }
  }
  return true;
}

void Placer::unpin_buffers() {
  for (uint32_t index = 0; index < uses_.size(); ++index) {
    const BufferId buffer = std::exchange(uses_[index].buffer, kNoEntry);
    if (buffer != kNoEntry && uses_[index].leader == index) residency_.unpin(buffer);
  }
}

Status Placer::take_buffers(uint32_t space, rondo_error* error) {
  join_aliases();
  if (try_buffers(space)) return RONDO_OK;
  // The task's own buffers may be what leaves no gap large enough.
  unpin_buffers();
  residency_.evict_all(space);
  BufferPool& pool = *pools_[space];
  pool.reset();
  if (try_buffers(space)) return RONDO_OK;

  // Or the chunks are too small, each by itself.
  unpin_buffers();
  RONDO_TRY(check_memory(error));
  uint64_t bytes = 0;
  for (uint32_t index = 0; index < uses_.size(); ++index) {
    const Use& use = uses_[index];
    if (use.is_away && use.leader == index)
      bytes = saturating_add(bytes, Residency::buffer_bytes(use.around, use.is_shared));
  }
  if (bytes <= pool.limit()) {
    target_->wait_for_buffers();
    const uint64_t before = pool.size();
    pool.release_chunks();
    if ((pool.grow(std::max(bytes, before)) || pool.grow(bytes)) && try_buffers(space))
      return RONDO_OK;
    unpin_buffers();
  }
  if (space == 0)
    return fail(error, RONDO_OUT_OF_MEMORY,
                "out of memory for %" PRIu64 " bytes of its views from devices", bytes);
  return fail(error, RONDO_OUT_OF_MEMORY,
              "its views need %" PRIu64 " bytes on device %u at once, where %" PRIu64
              " are free and device_cache_bytes allows %" PRIu64,
              bytes, space - 1, platform::device_free_bytes(port_, space - 1) + pool.size(),
              pool.limit());
}

}  // namespace rondo

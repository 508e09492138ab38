// rondo_release, and allocation in a ring where it has been used.
//
// A block's memory may then go to another block of the same scope, so the scope's stamp no longer
// tells that a view is live. Each new block gets a stamp of its own, and a view is judged by the
// block that it lies in.
#include <cinttypes>

#include "orchestrator/orchestrator.h"

namespace rondo {

bool Domain::scatter(Origin scope, const Allocator& allocator, const Allocator& source) {
  const uint32_t outermost = ring_of(scope);
  const uint32_t innermost = outermost == RONDO_RING_COUNT - 1 ? depth_ : outermost;
  Heap& heap = rings_[outermost].heap;
  const auto new_stamp = [&](uint32_t depth) {
    return Origin::of_scope(worker_tag_, depth, scope_serial_ + 1).bits();
  };
  uint32_t owner = outermost;
  const auto stamp = [&](BlockList::Block& block) {
    while (owner < innermost && heap.at(scopes_[owner + 1].heap_mark.floor) <= block.memory)
      ++owner;
    block.origin = scopes_[owner].origin;
    block.scope = new_stamp(owner);
  };
  if (!heap.scatter(allocator, source, stamp)) return false;
  for (uint32_t depth = outermost; depth <= innermost; ++depth)
    scopes_[depth].origin = new_stamp(depth);
  ++scope_serial_;
  allocate_scattered_ = &Domain::allocate_scattered;
  return true;
}

void Domain::release(BlockList::Block& block) {
  const Origin scope(block.scope);
  rings_[ring_of(scope)].heap.release(block);
  if (ring_of(scope) != RONDO_RING_COUNT - 1) return;
  for (uint32_t depth = scope.depth() + 1; depth <= depth_; ++depth) {
    Word& held = scopes_[depth].heap_mark.held;
    held -= std::min<Word>(held, block.bytes);
  }
}

Status Domain::allocate_scattered(uint64_t bytes, CallListener* listener, rondo_tensor& view) {
  const auto is_free = [&](std::span<std::byte> blocks) {
    return window_.in_flight() == 0 ||
           !window_.in_use(
               footprint_of_range(reinterpret_cast<uintptr_t>(blocks.data()), blocks.size()));
  };
  const auto is_scope_open = [&](uint64_t scope) { return is_open(Origin(scope)); };
  const auto is_in_use = [&](std::span<std::byte> blocks) {
    return !is_free(blocks) && !window_.finds_room([&] { return is_free(blocks); });
  };
  const auto wait_for = [&](std::span<std::byte> blocks) {
    window_.wait_until(Resource::kHeap, [&] { return is_free(blocks); });
  };
  Heap& heap = ring_->heap;
  BlockList::Block block{heap.at(0), align_up(bytes, RONDO_HEAP_ALIGN),
                         Origin::of_scope(worker_tag_, depth_, ++scope_serial_).bits(),
                         scopes_[depth_].origin};
  if (bytes != 0 && !heap.take_scattered(block, {is_scope_open, is_in_use, wait_for})) {
    rondo_error error;
    fail(&error, RONDO_OUT_OF_MEMORY,
         "rondo_alloc: the blocks of ring_heap[%u] leave no gap of %" PRIu64
         " bytes, and there is no more memory",
         ring_index(), bytes);
    run_.fail(error);
  }
  RONDO_TRY(run_.status());
  hand_out(block.memory, bytes, listener);
  view.data = block.memory;
  view.origin = block.origin;
  return RONDO_OK;
}

Status Orchestrator::release(const rondo_tensor* tensor) {
  RONDO_TRY(enter());
  rondo_error error;
  const auto refused = [&] { return refuse(error, "rondo_release"); };
  if (!kReleases) rondo::fail(&error, RONDO_UNSUPPORTED, "RONDO_BARE_FEATURES lacks %s", "release");
  if (!kReleases || check_view(tensor, RONDO_IN, true, &error) != RONDO_OK) return refused();
  const Origin origin(tensor->origin);
  const bool is_of_scope = origin.worker() == blocks_.worker_tag() && !origin.is_block();
  // Its address may be that of the next block.
  if (is_of_scope && is_empty(*tensor)) return RONDO_OK;
  Domain& domain = run_.root;
  const Heap& heap = domain.heap_of(origin);
  if (is_of_scope && !heap.is_scattered() &&
      !domain.scatter(origin, allocator_, spaces_.allocator(0))) {
    rondo::fail(&error, RONDO_OUT_OF_MEMORY, "out of memory for the table of the heap's blocks");
    return refused();
  }
  BlockList::Block* block = is_of_scope ? domain.live_block(*tensor) : nullptr;
  if (block == nullptr) {
    rondo::fail(&error, RONDO_INVALID_ARGUMENT, "the view is not of this run's rondo_alloc memory");
    return refused();
  }
  domain.release(*block);
  const uint32_t ring = Domain::ring_of(origin);
  if (placement() != nullptr) placement()->forget_block(block->memory, block->bytes);
  if (listener_ != nullptr) listener_->add_release(ring, heap, block->memory, block->bytes);
  if (RunObserver* observer = run_.observer())
    observer->releases(ring, block->memory, block->bytes);
  return RONDO_OK;
}

}  // namespace rondo

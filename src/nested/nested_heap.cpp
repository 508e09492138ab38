// The calls of a kernel's handle that concern scopes and memory.
#include <cinttypes>

#include "nested/nested_domain.h"

namespace rondo {

bool NestedDomain::has_scopes() {
  if (scopes_ != nullptr) return true;
  void* memory = own_.cache.take(sizeof(NestedScopes));
  if (memory != nullptr) scopes_ = new (memory) NestedScopes(executor_.memory().as_allocator());
  return memory != nullptr;
}

Status NestedDomain::scope_begin(uint32_t flags) {
  RONDO_TRY(enter());
  if (!has_scopes()) return run_out_of_memory("rondo_scope_begin");
  if (rondo_error error; check_scope_begin(flags, scopes_->depth(), &error) != RONDO_OK)
    return refuse(error, "rondo_scope_begin");
  scopes_->open(flags != 0);
  return RONDO_OK;
}

Status NestedDomain::scope_end() {
  RONDO_TRY(enter());
  if (scopes_ == nullptr || scopes_->depth() == 0) {
    rondo_error error;
    rondo::fail(&error, RONDO_INVALID_STATE, "no scope is open");
    return refuse(error, "rondo_scope_end");
  }
  scopes_->close([&](Reach reach) { return window_.users_of(reach); });
  reclaim();
  return RONDO_OK;
}

// Each core counts for itself, in steps that keep the cores apart.
uint64_t NestedDomain::new_stamp() {
  const uint64_t serial =
      ++own_.serial * executor_.scheduler().chip_info().core_count + active_.call.core;
  return Origin::of_scope(handle_.of_run->worker_tag(), NestedScopes::kStampDepth, serial).bits();
}

// Waits until the blocks whose life has ended take no more than `budget`.
void* NestedDomain::take_block(uint64_t bytes, uint64_t stamp, uint64_t budget) {
  const Busy busy(*this);
  for (reclaim(); scopes_->ended_bytes() > budget;) wait_for_any();
  return bytes > SIZE_MAX ? nullptr
                          : scopes_->allocate(static_cast<size_t>(bytes), stamp, own_.cache);
}

Status NestedDomain::alloc(uint32_t dtype, uint32_t ndim, const int64_t* shape, rondo_tensor* out) {
  RONDO_TRY(enter());
  rondo_error error;
  uint64_t bytes = 0;
  if (out == nullptr) rondo::fail(&error, RONDO_INVALID_ARGUMENT, "out is null");
  if (out == nullptr || lay_out(*out, dtype, ndim, shape, bytes, &error) != RONDO_OK)
    return refuse(error, "rondo_alloc");
  if (!has_scopes()) return run_out_of_memory("rondo_alloc");
  const uint32_t ring = scopes_->ring_index();
  const uint64_t budget = handle_.of_run->run().rings()[ring].heap.budget();
  const uint64_t aligned = align_up(bytes, RONDO_HEAP_ALIGN);
  if (aligned > budget - scopes_->held()) {
    describe_exhausted_heap(bytes, scopes_->held(), ring, budget, &error);
    return refuse(error, "rondo_alloc");
  }
  out->origin = new_stamp();
  out->data = take_block(aligned, out->origin, budget);
  return out->data != nullptr ? enter() : run_out_of_memory("rondo_alloc");
}

Status NestedDomain::release(const rondo_tensor* tensor) {
  RONDO_TRY(enter());
  rondo_error error;
  if (handle_.of_run->check_view(tensor, RONDO_IN, false, &error) != RONDO_OK ||
      check_stamp(*tensor, &error) != RONDO_OK)
    return refuse(error, "rondo_release");
  NestedScopes::Block* const block =
      scopes_ != nullptr ? scopes_->find(Origin(tensor->origin).bits()) : nullptr;
  if (block == nullptr) {
    rondo::fail(&error, RONDO_INVALID_ARGUMENT,
                "the view is not of a block that this handle's rondo_alloc made");
    return refuse(error, "rondo_release");
  }
  if (is_empty(*tensor)) return RONDO_OK;
  scopes_->end_life(*block, window_.users_of(block->reach()));
  reclaim();
  return RONDO_OK;
}

}  // namespace rondo

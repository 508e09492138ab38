#include "orchestrator/domain.h"

#include "base/assert.h"

namespace rondo {

void Domain::begin(std::span<KernelProfile> profiles) {
  window_.begin_run();
  backlog_.begin_run();
  inline_.begin_run(profiles);
  last_id_ = 0;
  if constexpr (!kIsMinimal) serial_before_run_ = scope_serial_;
  enter_scope(false);
}

void Domain::end() {
  window_.end_run();
  depth_ = 0;
  scopes_[0].origin = 0;
}

bool Domain::schedule(const Submission& submission) {
  if (!window_.add(submission, last_id_, *ring_, scopes_[depth_].manual)) {
    --last_id_;
    return false;
  }
  if (Executor* other = scheduler_.attended()) [[unlikely]]
    other->poll(false);
  help_after_submit();
  return true;
}

bool Domain::add_part(const Submission& part) {
  uint64_t& manual = scopes_[depth_].manual;
  const uint64_t own_manual = manual;
  if (manual != 0 && part.serves_reduction()) {
    window_.map().list_held_back(0);
    manual = 0;
  }
  const rondo_task& task = part.members[0];
  // A task would cost many times what a small fill does.
  if (!kIsMinimal && part.part == Part::kFill && part.is_plain &&
      packed_bytes(*task.args.tensors[0].tensor) <= tuning::kSmallPrivateBytes &&
      window_.skip_fill_if_ready(task.args)) {
    manual = own_manual;
    rondo_kernel_call call{};
    call.args = task.args;
    part.kernels[task.kernel].fn(&call);
    return true;
  }
  const bool is_added = add(part);
  manual = own_manual;
  if (is_added && !part.bears_id()) --last_id_;
  return is_added;
}

// A gang that needs this core would starve behind a stream of tasks that never fills a ring.
void Domain::join_gangs() {
  scheduler_.help_until([&](bool /*idle*/) { return !scheduler_.gangs().need_caller(); });
}

void Domain::add_copy(const Submission& copy) {
  window_.map().list_held_back(0);
  [[maybe_unused]] const bool is_added = window_.add(copy, copy.served_id(), *ring_, 0);
  RONDO_ASSERT(is_added);
  if (Executor* devices = scheduler_.attended()) devices->poll(false);
}

void Domain::note_submit(const Submission& submission) {
  uint64_t outer_manual = 0;
  for (uint32_t depth = 1; depth <= depth_ && outer_manual == 0; ++depth)
    outer_manual = scopes_[depth].manual;
  platform::note_submit(scheduler_.chip(), {submission.members, last_id_ + 1,
                                            submission.kernels[submission.members[0].kernel].name,
                                            scopes_[depth_].manual, outer_manual});
}

void Domain::wait_for(const rondo_tensor& tensor, uint32_t access) {
  window_.wait_for(tensor, writes(access), last_id_ + 1);
  if (scheduler_.is_modelled()) platform::note_wait(scheduler_.chip(), tensor, access);
}

void Domain::enter_scope(bool manual) {
  if (manual) stop_predicting();
  ring_ = &rings_[ring_index()];
  scopes_[depth_] = {Origin::of_scope(worker_tag_, depth_, ++scope_serial_).bits(),
                     manual ? window_.map().new_manual_tag() : 0, ring_->heap.mark()};
}

void Domain::open_scope(bool manual) {
  window_.map().list_held_back(0);
  ++depth_;
  enter_scope(manual);
}

void Domain::close_scope() {
  window_.map().list_held_back(scopes_[depth_].manual);
  ring_->heap.restore(scopes_[depth_--].heap_mark);
  ring_ = &rings_[ring_index()];
  if (is_in_manual_scope()) stop_predicting();
}

Status Domain::allocate(uint64_t bytes, CallListener* listener, rondo_tensor& view) {
  Heap& heap = ring_->heap;
  if (heap.is_scattered()) [[unlikely]]
    return (this->*allocate_scattered_)(bytes, listener, view);
  std::byte* memory = heap.next_block();
  if (heap.is_reused() && window_.in_flight() != 0) {
    const Footprint block =
        footprint_of_range(reinterpret_cast<uintptr_t>(memory), heap.reused_bytes(bytes));
    const auto is_free = [&] { return !window_.in_use(block); };
    if (!is_free() && !window_.finds_room(is_free)) {
      if (heap.step_aside()) {
        memory = heap.next_block();
      } else {
        window_.wait_until(Resource::kHeap, is_free);
      }
      RONDO_TRY(run_.status());
    }
  }
  hand_out(memory, bytes, listener);
  heap.take(bytes);
  view.data = memory;
  view.origin = scopes_[depth_].origin;
  return RONDO_OK;
}

}  // namespace rondo

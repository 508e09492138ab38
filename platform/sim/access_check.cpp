#include "sim/access_check.h"

#include <cstdio>

#include "sim/random.h"
#include "sim/violation.h"

namespace rondo::sim {
namespace {

Poison poison_for_output(const rondo_tensor& view, rondo_task_id task, uint32_t member,
                         uint32_t index) {
  return {view.data, scramble(task, uint64_t{member} << 32 | index)};
}

// The first argument that has the byte at `address`, or null.
const rondo_arg* owner_of(const rondo_args& args, uintptr_t address) {
  for (const rondo_arg& arg : tensors_of(args)) {
    bool has_it = false;
    for_each_stretch(*arg.tensor,
                     [&](Stretch stretch) { has_it |= address - stretch.begin < stretch.size(); });
    if (has_it) return &arg;
  }
  return nullptr;
}

uintptr_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <class T, class Predicate>
void erase_if(Vector<T>& list, Predicate goes) {
  list.truncate(static_cast<size_t>(std::remove_if(list.begin(), list.end(), goes) - list.begin()));
}

}  // namespace

void AccessCheck::begin_run() {
  deferred_.clear();
  tasks_.truncate(0);
  marked_.truncate(0);
  std::fill_n(heap_reach_, RONDO_RING_COUNT, 0);
  is_current_ = false;
}

int AccessCheck::ring_of(uintptr_t address) const {
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
    if (address - address_of(run_.heaps[ring].data()) < run_.heaps[ring].size()) return ring;
  }
  return -1;
}

Poison AccessCheck::poison_for_heap(uintptr_t address) const {
  constexpr rondo_task_id kNoTask = 0;
  const int ring = ring_of(address);
  return {run_.heaps[ring].data(), scramble(kNoTask, static_cast<uint64_t>(ring))};
}

void AccessCheck::watch_heap(Stretch stretch) {
  constexpr size_t kMarginBytes = 64 << 10;  // For a kernel that runs off the last block.
  const int ring = ring_of(stretch.begin);
  if (ring < 0) return;
  const std::span<std::byte> heap = run_.heaps[ring];
  const size_t reach = std::min(stretch.end - address_of(heap.data()) + kMarginBytes, heap.size());
  if (reach <= heap_reach_[ring]) return;
  heap_reach_[ring] = reach;
  is_current_ = false;
}

void AccessCheck::note_alloc(std::span<std::byte> memory, bool is_marked) {
  const Stretch block{address_of(memory.data()), address_of(memory.data()) + memory.size()};
  if (memory.empty()) return;
  watch_heap(block);
  erase_if(marked_, [&](const MarkedBlock& old) {
    return old.bytes.begin < block.end && block.begin < old.bytes.end;
  });
  // Without room in the list it is poisoned now, which only loses the recording.
  if (!is_marked || !marked_.push({block, block.data()[0]}))
    poison_for_heap(block.begin).fill(block);
}

void AccessCheck::note_submit(const platform::Submitted& submitted) {
  note_unseen_writes();
  for (const rondo_task& member : submitted.members) {
    for (const rondo_arg& arg : tensors_of(member.args)) {
      erase_if(marked_, [&](const MarkedBlock& block) {
        if (address_of(arg.tensor->data) - block.bytes.begin >= block.bytes.size()) return false;
        const std::span bytes(block.bytes.data(), block.bytes.size());
        if (std::ranges::count(bytes, block.mark) == std::ssize(bytes))
          poison_for_heap(block.bytes.begin).fill(block.bytes);
        return true;
      });
    }
  }
}

template <class Visit>
void AccessCheck::for_each_argument(uint32_t core, const platform::Block& block,
                                    Visit visit) const {
  for (uint32_t member = 0; member < block.member_count; ++member) {
    if (core == kOnDevice && member != block.call->member_index) continue;
    const rondo_args args =
        core == kOnDevice ? block.call->args : run_.member_args(block.call, member);
    for (uint32_t index = 0; index < args.tensor_count; ++index)
      visit(args.tensors[index], member, index);
  }
}

bool AccessCheck::has_alias(uint32_t core, const platform::Block& block, const rondo_tensor& view,
                            bool (*counts)(uint32_t)) const {
  bool found = false;
  for_each_argument(core, block,
                    [&](const rondo_arg& other, uint32_t /*member*/, uint32_t /*index*/) {
                      found = found || (counts(other.access) && run_.overlap(view, *other.tensor));
                    });
  return found;
}

// A task that works in place needs the old values, and tasks may share a RONDO_NO_DEP view.
bool AccessCheck::must_be_filled(uint32_t core, const platform::Block& block,
                                 const rondo_arg& arg) const {
  return arg.access == RONDO_OUT && !has_alias(core, block, *arg.tensor, may_read);
}

AccessCheck::OpenTask* AccessCheck::find_task(uint32_t core, const platform::Block& block) {
  OpenTask* task = std::ranges::find_if(tasks_, [&](const OpenTask& open) {
    return open.id == block.call->task && open.nested_task == block.nested_task &&
           (core != kOnDevice || open.member == block.call->member_index);
  });
  return task != tasks_.end() ? task : nullptr;
}

void AccessCheck::begin_task(uint32_t core, const platform::Block& block) {
  const rondo_task_id id = block.call->task;
  if (!tasks_.push({id, block.nested_task, block.call->member_index, 0, false}))
    return blame_lack_of_memory(run_, id, block.kernel_name);
  for_each_argument(core, block, [&](const rondo_arg& arg, uint32_t member, uint32_t index) {
    const rondo_tensor& view = *arg.tensor;
    const bool in_heap = ring_of(address_of(view.data)) >= 0;
    // A replay allocates nothing, so its views are all that tells how much of a heap is in use.
    if (in_heap) for_each_stretch(view, [&](Stretch stretch) { watch_heap(stretch); });
    if (must_be_filled(core, block, arg)) {
      const Poison poison = poison_for_output(view, id, member, index);
      for_each_stretch(view, [&](Stretch stretch) { poison.fill(stretch); });
      if (is_current_) watched_.update(view);
    } else if (in_heap && arg.access == RONDO_IN && !has_alias(core, block, view, may_write)) {
      if (const uintptr_t at = poison_for_heap(address_of(view.data)).find_in(view))
        blame_argument(block, member, index, "reads heap memory that no task wrote: its IN view",
                       offset_in(view, at));
    }
  });
}

bool AccessCheck::take_snapshots(const rondo_args& args, std::span<const Stretch> nearby) {
  if (!deferred_.settle()) return false;
  if (!is_current_) {
    watched_.bytes.clear();
    for (const rondo_arg& arg : tensors_of(run_.args)) watched_.bytes.add(*arg.tensor);
    for (int ring = 0; ring < RONDO_RING_COUNT; ++ring) {
      const uintptr_t base = address_of(run_.heaps[ring].data());
      watched_.bytes.add(Stretch{base, base + heap_reach_[ring]});
    }
    if (!watched_.take(deferred_)) return false;
  }
  inputs_.bytes.clear();
  exempt_.clear();
  for (const Stretch stretch : deferred_.stretches()) exempt_.add(stretch);
  for (const rondo_arg& arg : tensors_of(args))
    (may_write(arg.access) ? exempt_ : inputs_.bytes).add(*arg.tensor);
  nearby_.bytes.clear();
  for (const Stretch stretch : nearby) nearby_.bytes.add(stretch);
  return exempt_.settle() && inputs_.take(exempt_) && nearby_.take(exempt_);
}

void AccessCheck::before_call(uint32_t core, const platform::Block& block,
                              std::span<const Stretch> nearby) {
  is_on_device_ = core == kOnDevice;
  if (find_task(core, block) == nullptr) begin_task(core, block);
  is_current_ = take_snapshots(block.call->args, nearby);
  if (!is_current_) blame_lack_of_memory(run_, block.call->task, block.kernel_name);
}

void AccessCheck::after_call(const platform::Block& block, bool has_failed) {
  if (!std::exchange(is_current_, false) || has_failed) return;
  const rondo_args& args = block.call->args;
  if (const uintptr_t at = inputs_.first_change(exempt_)) {
    const rondo_arg* arg = owner_of(args, at);
    blame_argument(block, block.call->member_index, static_cast<size_t>(arg - args.tensors),
                   "wrote to its IN view", offset_in(*arg->tensor, at));
  } else if (const uintptr_t stray = watched_.first_change(exempt_)) {
    blame_stray_write(block, stray);
  } else if (const uintptr_t near = nearby_.first_change(exempt_)) {
    blame_stray_write(block, near);
  } else {
    for (const rondo_arg& arg : tensors_of(args)) {
      if (may_write(arg.access)) watched_.update(*arg.tensor);
    }
    is_current_ = true;
  }
}

void AccessCheck::end_block(uint32_t core, const platform::Block& block, platform::BlockEnd end) {
  OpenTask* open = find_task(core, block);
  if (open == nullptr) return;
  for (const rondo_arg& arg : tensors_of(block.call->args)) {
    if (end == platform::BlockEnd::kDeferred && may_write(arg.access)) deferred_.add(*arg.tensor);
  }
  open->stays_open |= end != platform::BlockEnd::kDone;
  const uint64_t count = core == kOnDevice ? block.call->block_count : block.task_block_count;
  if (++open->ended_blocks < count) return;
  const OpenTask task = std::exchange(*open, tasks_.back());
  tasks_.truncate(tasks_.size() - 1);
  if (task.stays_open) return;
  for_each_argument(core, block, [&](const rondo_arg& arg, uint32_t member, uint32_t index) {
    if (!must_be_filled(core, block, arg)) return;
    const Poison poison = poison_for_output(*arg.tensor, task.id, member, index);
    if (const uintptr_t at = poison.find_in(*arg.tensor))
      blame_argument(block, member, index, "did not write all of its OUT view",
                     offset_in(*arg.tensor, at));
  });
}

bool AccessCheck::lies_within(const rondo_arg& arg, const rondo_args& own, Stretch stack) {
  allowed_.clear();
  allowed_.add(stack);
  for (const rondo_arg& given : tensors_of(own)) {
    if (may_write(given.access) || !may_write(arg.access)) allowed_.add(*given.tensor);
  }
  if (!allowed_.settle()) return true;
  bool is_within = true;
  for_each_stretch(*arg.tensor, [&](Stretch stretch) {
    const std::span<const Stretch> met = allowed_.meeting(stretch);
    is_within =
        is_within && !met.empty() && met[0].begin <= stretch.begin && stretch.end <= met[0].end;
  });
  return is_within;
}

void AccessCheck::blame_argument(const platform::Block& block, uint32_t member, size_t index,
                                 const char* deed, int64_t offset) const {
  char whose[32] = "";
  if (block.member_count > 1) (void)std::snprintf(whose, sizeof whose, " of members[%u]", member);
  rondo_error error;
  fail(&error, RONDO_ACCESS_VIOLATION, "%s, argument tensors[%zu]%s, at byte offset %" PRId64, deed,
       index, whose, offset);
  blame(run_, block.call->task,
        is_on_device_ ? block.kernel_name : run_.member_name(block.call, member), error);
}

void AccessCheck::blame_stray_write(const platform::Block& block, uintptr_t address) const {
  rondo_error error;
  if (const rondo_arg* arg = owner_of(run_.args, address)) {
    fail(&error, RONDO_ACCESS_VIOLATION, "the run's argument tensors[%td] at byte offset %" PRId64,
         arg - run_.args.tensors, offset_in(*arg->tensor, address));
  } else if (const int ring = ring_of(address); ring < 0) {
    fail(&error, RONDO_ACCESS_VIOLATION, "device memory");
  } else {
    fail(&error, RONDO_ACCESS_VIOLATION, "ring_heap[%d] at byte offset %" PRIuPTR, ring,
         address - address_of(run_.heaps[ring].data()));
  }
  // The view that starts nearest is most likely the one that it ran off.
  const std::span<const rondo_arg> own = tensors_of(block.call->args);
  const auto nearest = std::ranges::min_element(own, {}, [&](const rondo_arg& arg) {
    const int64_t offset = offset_in(*arg.tensor, address);
    return std::max(offset, -offset);
  });
  if (nearest != own.end()) {
    prefix(&error, error.status,
           "byte offset %" PRId64 " from its argument tensors[%td], which is ",
           offset_in(*nearest->tensor, address), nearest - own.begin());
  }
  prefix(&error, error.status, "wrote outside its views, to ");
  blame(run_, block.call->task, block.kernel_name, error);
}

}  // namespace rondo::sim

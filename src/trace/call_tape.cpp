#include "trace/call_tape.h"

namespace rondo::trace {

ViewId find_or_add(ViewTable& table, const rondo_tensor& tensor) {
  const uint32_t hash = ViewTable::hash_of(tensor);
  const ViewId next = table.size();
  const ViewId found = next == 0 ? kNoView : table.find(tensor, hash);
  if (found != kNoView) return found;
  if (next == table.capacity() &&
      !table.grow(platform::system_allocator(), std::max<uint64_t>(uint64_t{2} * next, 16))) {
    return kNoView;
  }
  table.insert(next, tensor, hash);
  return next;
}

void CallTape::clear() {
  calls_.truncate(0);
  uses_.truncate(0);
  afters_.truncate(0);
  blocks_.truncate(0);
  if (geometries_.size() != 0) geometries_.clear();
  std::ranges::fill(recent_, Recent{});
  is_whole_ = true;
}

[[gnu::noinline]] void CallTape::look_up(const rondo_tensor& tensor, Recent& recent) {
  recent.tensor = tensor;
  recent.tensor.data = nullptr;
  recent.geometry = find_or_add(geometries_, recent.tensor);
  if (recent.geometry == kNoView) is_whole_ = false;
}

[[gnu::always_inline]] inline void CallTape::add_uses(std::span<const rondo_arg> args) {
  const size_t count = uses_.size() + args.size();
  if (!uses_.reserve(count)) {
    is_whole_ = false;
    return;
  }
  Use* const uses = uses_.end();
  uses_.truncate(count);
  fetch_ahead(uses_);
  for (size_t place = 0; place < args.size(); ++place) {
    const rondo_tensor& tensor = *args[place].tensor;
    Recent& recent = recent_[place % std::size(recent_)];
    if (!same_geometry(recent.tensor, tensor)) [[unlikely]]
      look_up(tensor, recent);
    uses[place] = {tensor.data, recent.geometry, args[place].access};
  }
}

void CallTape::add_task(const Submission& submission) {
  const rondo_task& task = submission.members[0];
  const rondo_args& args = task.args;
  if (!submission.is_plain || task.after_count != 0 || args.tensor_count > InlineArgs::kCapacity ||
      args.scalar_count > TaskLaunch::kInlineScalars) {
    add_large_task(submission);
    return;
  }
  add(calls_, {Kind::kTask, 1, task.kernel, args.tensor_count, 0, 0, 1});
  fetch_ahead(calls_);
  add_uses({args.tensors, args.tensor_count});
}

[[gnu::noinline]] void CallTape::add_large_task(const Submission& submission) {
  Call call{Kind::kTask, static_cast<uint16_t>(submission.members.size()),
            submission.members[0].kernel};
  call.spill_bytes = static_cast<uint32_t>(TaskWindow::spill_bytes_for(submission));
  for (const rondo_task& member : submission.members) {
    call.use_count += member.args.tensor_count;
    call.after_count += member.after_count;
    call.blocks += std::max(member.block_count, 1U);
    add_uses({member.args.tensors, member.args.tensor_count});
    if (member.after_count != 0 && !afters_.append({member.after, member.after_count}))
      is_whole_ = false;
  }
  add(calls_, call);
  fetch_ahead(calls_);
}

void CallTape::add_alloc(std::span<std::byte> block) {
  add(calls_, {Kind::kAlloc});
  add(blocks_, block);
}

void CallTape::add_wait(const rondo_tensor& tensor, uint32_t access) {
  const rondo_arg arg{&tensor, access, 0};
  add_uses({&arg, 1});
  add(calls_, {Kind::kWait});
}

}  // namespace rondo::trace

// A task's way through the Placer, and the copies that it asks for.
#include "device/placer.h"

#include "device/device_space.h"

namespace rondo {
namespace {

// A fill only waits for the views after its first.
bool is_touched(const Submission& node, const rondo_arg& arg) {
  return !is_empty(*arg.tensor) &&
         (node.part != Part::kFill || &arg == node.members[0].args.tensors);
}

}  // namespace

void Placer::begin(CopyTarget& target, const KernelTable& table, platform::Chip* clock) {
  target_ = &target;
  table_ = table;
  depth_ = 0;
  scopes_[0] = copied_home_ = {UINT64_MAX, 0, false};
  has_unordered_writes_ = has_released_ = false;
  std::ranges::fill(checked_pages_, 0);
  residency_.reset();
  chooser_.begin(clock);
}

rondo_tensor Placer::shadow_of(const rondo_tensor& view) {
  rondo_tensor shadow = view;
  shadow.data =
      reinterpret_cast<void*>(address_of(view) | kShadowBit);  // NOLINT(performance-no-int-to-ptr)
  shadow.origin = 0;
  return shadow;
}

Status Placer::check_memory(rondo_error* error) const {
  if (!residency_.is_out_of_memory()) return RONDO_OK;
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the table of views on devices");
}

// ---- Tasks ----

Chooser::Choice Placer::choose(const Submission& submission) {
  const rondo_task& task = submission.members[0];
  const Kernel& kernel = submission.kernels[task.kernel];
  if (kernel.stream == nullptr) return {0, 0};
  const bool may_use_cores = kernel.stream->runs_on_cores_too;
  // Gangs, cubes and the private views of blocks are of the cores.
  if (may_use_cores &&
      (submission.is_gang() || task.target_count != 0 || (task.flags & kTaskHasBlockViews) != 0))
    return {0, 0};
  return chooser_.choose(task, kernel, may_use_cores);
}

Status Placer::check_address(const rondo_tensor& view, rondo_error* error) {
  constexpr int kPageShift = 21;  // Devices hand out addresses in units of at least this.
  const uint64_t page = address_of(view) >> kPageShift;
  uint64_t& checked = checked_pages_[page % std::size(checked_pages_)];
  const uint64_t entry = page * (platform::kMaxDevices + 1) + view.space;
  if (checked != entry) RONDO_TRY(check_device_address(port_, view, error));
  checked = entry;
  return RONDO_OK;
}

Status Placer::list_uses(const Submission& submission, uint32_t space, rondo_error* error) {
  const auto count = static_cast<size_t>(submission.tensor_count());
  if (!uses_.reserve(count) || !tasks_.reserve(submission.members.size()) ||
      !args_.reserve(3 * count) || !views_.reserve(2 * count)) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory to place the task");
  }
  uses_.truncate(0);
  for (const rondo_task& member : submission.members) {
    for (const rondo_arg& arg : std::span(member.args.tensors, member.args.tensor_count)) {
      if (!is_touched(submission, arg)) continue;
      if (arg.tensor->space != 0) RONDO_TRY(check_address(*arg.tensor, error));
      // Tasks that inference does not order may each write only a part of one view.
      const bool reads =
          arg.access != RONDO_OUT || submission.is_group || scopes_[depth_].is_manual;
      uses_.truncate(uses_.size() + 1);
      Use& use = uses_.back();
      use.view = arg.tensor;
      use.print = footprint_of(*arg.tensor);
      use.leader = static_cast<uint32_t>(uses_.size() - 1);
      use.buffer = Residency::kHome;
      use.reads = reads;
      use.writes = writes(arg.access);
      use.is_away = arg.tensor->space != space;
      use.is_shared = false;
    }
  }
  return RONDO_OK;
}

const Submission* Placer::place(const Submission& submission, rondo_task_id id,
                                rondo_error* error) {
  const Chooser::Choice choice = choose(submission);
  id_ = id;
  priority_ = submission.members[0].priority;
  if (list_uses(submission, choice.space, error) != RONDO_OK ||
      take_buffers(choice.space, error) != RONDO_OK)
    return nullptr;
  for (const Use& use : uses_) {
    if (use.reads && (use.is_away || !residency_.empty()))
      for_each_box(use.print,
                   [&](const Box& box) { residency_.read(box, Home::of(*use.view), use.buffer); });
  }
  for (const Use& use : uses_) {
    if (use.writes && (use.is_away || !residency_.empty()))
      for_each_box(use.print, [&](const Box& box) {
        residency_.write(box, Home::of(*use.view), use.buffer, choice.end_ns);
      });
  }
  const Submission* placed = rewrite(submission, choice.space);
  unpin_buffers();
  return check_memory(error) == RONDO_OK ? placed : nullptr;
}

const Submission* Placer::rewrite(const Submission& submission, uint32_t space) {
  rondo_task* task = tasks_.data();
  rondo_arg* arg = args_.data();
  rondo_tensor* view = views_.data();
  const Use* use = uses_.data();
  // A kernel that could have run elsewhere is always timed, for which it needs a plan.
  bool is_changed =
      space != 0 || submission.kernels[submission.members[0].kernel].stream != nullptr;
  for (const rondo_task& member : submission.members) {
    rondo_arg* const first = arg;
    rondo_arg* hidden = first + member.args.tensor_count;
    for (const rondo_arg& given : std::span(member.args.tensors, member.args.tensor_count)) {
      rondo_arg& seen = *arg++ = given;
      if (!is_touched(submission, given)) continue;
      // Streams and buffers keep the order of submission, which is one that commuting allows.
      const bool commutes = given.access == RONDO_COMMUTE;
      if (use->is_away || (commutes && space != 0))
        *hidden++ = {given.tensor, commutes ? uint32_t{RONDO_INOUT} : given.access, 0};
      const bool is_unordered = (given.access & RONDO_NO_DEP) != 0;
      has_unordered_writes_ |= is_unordered && use->writes;
      if (use->is_away) {
        seen.tensor = &(*view++ = residency_.view_in(use->buffer, *given.tensor));
        // As a reader it is ordered with the copies, and not with its like.
        if (is_unordered) *hidden++ = {seen.tensor, RONDO_IN, 0};
      } else if (is_unordered || (use->reads && may_await_copy(use->print))) {
        *hidden++ = {&(*view++ = shadow_of(*given.tensor)), RONDO_IN, 0};
      }
      ++use;
    }
    const auto hidden_count = static_cast<uint32_t>(hidden - arg);
    is_changed |= hidden_count != 0;
    *task = member;
    task->args.tensors = first;
    task->args.tensor_count += hidden_count;
    task->flags |= hidden_count << kHiddenCountShift;
    ++task;
    arg = hidden;
  }
  if (!is_changed) return &submission;
  if (space != 0) {
    device_ = space - 1;
    tasks_[0].flags = (tasks_[0].flags & ~kTaskCommutes) | kTaskOnDevice;
    tasks_[0].targets = &device_;
    tasks_[0].target_count = 1;
  }
  placed_ = submission;
  placed_.members = {tasks_.data(), submission.members.size()};
  placed_.is_plain = false;
  return &placed_;
}

void Placer::add_copy(const Copy& copy) {
  const bool goes_home = copy.to.space == copy.home;
  const bool leaves_home = copy.from.space == copy.home;
  const uint32_t source_access = has_unordered_writes_ ? RONDO_INOUT : RONDO_IN;
  const rondo_tensor shadow = shadow_of(goes_home ? copy.to : copy.from);
  const rondo_arg args[] = {{&copy.to, goes_home ? RONDO_IN : RONDO_OUT, 0},
                            {&copy.from, leaves_home ? uint32_t{RONDO_IN} : source_access, 0},
                            {&shadow, goes_home ? uint32_t{RONDO_OUT} : source_access, 0}};
  if (goes_home) {
    const Footprint print = footprint_of(copy.to);
    copied_home_.begin = std::min(copied_home_.begin, print.begin);
    copied_home_.end = std::max(copied_home_.end, print.end);
  }
  const uint32_t hidden_count = goes_home || leaves_home ? 1 : 0;
  // Between two buffers of this process it takes a stream of the device that they stand for.
  const uint32_t device = (copy.to.space != 0     ? copy.to.space
                           : copy.from.space != 0 ? copy.from.space
                                                  : copy.home) -
                          1;
  rondo_task task{};
  task.kernel = table_.given_count;
  task.args = {args, &id_, 2 + hidden_count, 1};
  task.flags = kTaskOnDevice | kTaskIsCopy | hidden_count << kHiddenCountShift;
  task.priority = priority_;
  task.targets = &device;
  task.target_count = 1;
  target_->add_copy({{&task, 1}, table_.kernels.data(), false, false, false});
}

// ---- The orchestration's other calls ----

void Placer::forget_block(const void* memory, uint64_t bytes) {
  has_released_ = true;
  if (bytes != 0) residency_.forget(footprint_of_range(reinterpret_cast<uintptr_t>(memory), bytes));
}

void Placer::note_block(const void* memory, uint64_t bytes) {
  if (has_released_) {
    forget_block(memory, bytes);
    // Live blocks of outer scopes of the same ring could come to lie between this scope's.
    if (depth_ >= RONDO_RING_COUNT) return;
  }
  ScopeBlocks& scope = scopes_[depth_];
  scope.begin = std::min<uint64_t>(scope.begin, reinterpret_cast<uintptr_t>(memory));
  scope.end = std::max<uint64_t>(scope.end, reinterpret_cast<uintptr_t>(memory) + bytes);
}

// Only blocks of ended scopes can lie between its own.
void Placer::close_scope() {
  const ScopeBlocks& scope = scopes_[depth_];
  if (scope.begin < scope.end)
    residency_.forget(footprint_of_range(scope.begin, scope.end - scope.begin));
  depth_ -= static_cast<uint32_t>(depth_ != 0);
}

Status Placer::bring_home(const rondo_tensor& tensor, uint32_t access, rondo_tensor& shadow,
                          rondo_error* error) {
  id_ = 0;
  priority_ = INT32_MAX;  // The orchestration stands still for it.
  const Footprint print = footprint_of(tensor);
  // Also for RONDO_OUT, since nothing holds the orchestration to writing all of the view.
  for_each_box(print, [&](const Box& box) {
    residency_.read(box, Home::of(tensor), Residency::kHome);
    if (writes(access)) residency_.write(box, Home::of(tensor), Residency::kHome, 0);
  });
  shadow = shadow_of(tensor);
  if (!may_await_copy(print)) shadow = view_of(footprint_of_range(0, 0), 0);
  return check_memory(error);
}

Status Placer::finish(rondo_error* error) {
  id_ = 0;
  priority_ = 0;
  while (depth_ != 0) close_scope();
  close_scope();
  residency_.write_back_all();
  return check_memory(error);
}

}  // namespace rondo

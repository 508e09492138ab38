// One checked graph node, a task or a group, and how it is copied into a launch. Streaming and
// recording both build their tasks with this.
#pragma once

#include <rondo/orch.h>

#include "base/build.h"
#include "base/checked.h"
#include "scheduler/executor.h"
#include "scheduler/task_plan.h"

namespace rondo {

// The runtime's own bits of rondo_task.flags, which are set after the checks.
constexpr uint32_t kTaskOnDevice = 1U << 31;  // Its one target is the device.
// To its first view from its second. It takes no id; its scalar is that of the task that it serves.
constexpr uint32_t kTaskIsCopy = 1U << 30;
constexpr uint32_t kTaskCommutes = 1U << 29;       // It has a RONDO_COMMUTE view.
constexpr uint32_t kTaskHasBlockViews = 1U << 28;  // See block_views.h.
// From this bit on: how many views at the end only order the task, and are hidden from its kernel.
constexpr uint32_t kHiddenCountShift = 16;

inline uint32_t hidden_count(const rondo_task& task) {
  return task.flags >> kHiddenCountShift & 0x3FF;
}

// What a node is of a reducing task; see reducer.h.
enum class Part : uint8_t {
  kWhole,  // It is no such thing.
  kAsked,  // The task as it was submitted, which is told of but not run.
  kFill,
  kBody,
  kFoldOnRank,  // Of a pod's resident view, by the callable's table of kernels.
  kPartFold,    // A fold that is not the last.
  kFold
};

struct Submission {
  std::span<const rondo_task> members;
  const Kernel* kernels;  // The callable's.
  bool is_group = false;
  bool same_cube = false;
  bool is_plain = true;
  Part part = Part::kWhole;

  // One that does not is launched with the id of the next that does, which `after` names.
  [[nodiscard]] bool bears_id() const { return part <= Part::kAsked || part == Part::kFold; }
  // Such a node stands outside any manual scope.
  [[nodiscard]] bool serves_reduction() const { return part >= Part::kFill && part != Part::kBody; }
  // Its kernel is then one of kReductionKernels.
  [[nodiscard]] bool fills_or_folds() const {
    return part == Part::kFill || part >= Part::kPartFold;
  }

  [[nodiscard]] bool is_for_device() const {
    return !kIsMinimal && (members[0].flags & kTaskOnDevice) != 0;
  }
  [[nodiscard]] bool is_copy() const {
    return !kIsMinimal && (members[0].flags & kTaskIsCopy) != 0;
  }

  [[nodiscard]] rondo_task_id served_id() const { return members[0].args.scalars[0]; }
  [[nodiscard]] bool is_for_children() const {
    return !kIsMinimal && kernels[members[0].kernel].core_kind == kChildKind;
  }
  [[nodiscard]] bool is_gang() const {
    return !is_for_children() && (is_group || (members[0].flags & RONDO_TASK_SYNC_START) != 0);
  }

  [[nodiscard]] uint64_t tensor_count() const {
    uint64_t count = 0;
    for (const rondo_task& member : members) count += member.args.tensor_count;
    return count;
  }

  // What write_launch() needs beyond the launch itself and `inline_args` arguments.
  [[nodiscard]] size_t spill_bytes(uint32_t inline_args) const {
    if (!is_plain) return plan_bytes();
    const rondo_args& args = members[0].args;
    return (args.tensor_count > inline_args ? args.tensor_count * sizeof(rondo_arg) : 0) +
           (args.scalar_count > TaskLaunch::kInlineScalars ? args.scalar_count * sizeof(uint64_t)
                                                           : 0);
  }

  [[nodiscard]] size_t plan_bytes() const;
};

inline bool is_plain(const rondo_task& task, const Kernel& kernel) {
  return task.block_count <= 1 && (task.flags | task.target_count | kernel.core_kind) == 0 &&
         task.priority == 0;
}

// Cuts arrays from a block that was sized for them.
class Carver {
 public:
  explicit Carver(void* memory) : next_(static_cast<std::byte*>(memory)) {}

  template <class T>
  static constexpr size_t bytes_for(size_t count) {
    return static_cast<size_t>(align_up(count * sizeof(T), alignof(uint64_t)));
  }

  template <class T>
  T* take(size_t count) {
    return reinterpret_cast<T*>(std::exchange(next_, next_ + bytes_for<T>(count)));
  }

 private:
  std::byte* next_;
};

// Lays out everything of a plan but its members' arguments.
TaskPlan* write_plan(const Submission& submission, Carver& spill);

// `intern(from, tensors)` writes the arguments with descriptors that will last.
template <class Intern>
RONDO_HOT_INLINE inline rondo_args copy_args(const rondo_args& from, rondo_arg* tensors,
                                             uint64_t* scalars, Intern& intern) {
  intern(from, tensors);
  for (uint32_t i = 0; i < from.scalar_count; ++i) scalars[i] = from.scalars[i];
  return {tensors, scalars, from.tensor_count, from.scalar_count};
}

template <class Intern>
void write_launch(const Submission& submission, TaskSlotState& task, rondo_task_id id,
                  TaskLaunch& launch, std::span<rondo_arg> inline_args, Carver& spill,
                  Intern intern) {
  launch.kernel = &submission.kernels[submission.members[0].kernel];
  launch.id = id;
  launch.plan = nullptr;
  if (submission.is_plain) [[likely]] {
    const rondo_args& args = submission.members[0].args;
    rondo_arg* tensors = args.tensor_count > inline_args.size()
                             ? spill.take<rondo_arg>(args.tensor_count)
                             : inline_args.data();
    uint64_t* scalars = args.scalar_count > TaskLaunch::kInlineScalars
                            ? spill.take<uint64_t>(args.scalar_count)
                            : launch.scalars;
    launch.args = copy_args(args, tensors, scalars, intern);
    return;
  }
  launch.args = {};
  launch.plan = write_plan(submission, spill);
  launch.plan->task = &task;
  launch.plan->id = id;
  for (size_t index = 0; index < submission.members.size(); ++index) {
    const rondo_args& args = submission.members[index].args;
    rondo_arg* tensors = spill.take<rondo_arg>(args.tensor_count);
    // With its hidden views a task can have more than the usual limit.
    auto intern_in_parts = [&](const rondo_args& all, rondo_arg* interned) {
      for (uint32_t first = 0; first < all.tensor_count; first += RONDO_MAX_TENSORS) {
        intern(rondo_args{all.tensors + first, nullptr,
                          std::min<uint32_t>(all.tensor_count - first, RONDO_MAX_TENSORS), 0},
               interned + first);
      }
    };
    rondo_args& kept = launch.plan->members[index].args;
    kept = copy_args(args, tensors, spill.take<uint64_t>(args.scalar_count), intern_in_parts);
    kept.tensor_count -= hidden_count(submission.members[index]);
  }
}

}  // namespace rondo

// Writes chosen tasks' tensors as .npy, from the cores that run them.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "base/mutex.h"
#include "scheduler/active_call.h"
#include "trace/output.h"

namespace rondo::trace {

// The items of a list with commas, without their surrounding spaces. Empty ones are left out.
std::vector<std::string_view> split_list(std::string_view list);

class ArgsDump {
 public:
  // ---- Before the run; these may throw std::bad_alloc ----

  explicit ArgsDump(std::span<const Kernel> kernels) : kernels_(kernels) {}
  // `list` is as rondo_call_config.dump_tasks. If it is meant for every callable, a name need not
  // be one of these kernels'.
  Status choose(std::string_view list, bool is_for_every_callable, rondo_error* error);
  void open(Folder& folder, const Interrupts& interrupts);

  // ---- On any thread ----

  [[nodiscard]] bool has_chosen(const ActiveCall& active) const;
  void block_begins(const ActiveCall& active);
  // Once the run is failing, the task's other blocks may never come.
  void block_ends(const ActiveCall& active, bool is_failing);
  void completes(rondo_task_id task);
  // A task on a device is over before the host hears of it, so the index only says that it ran.
  void skip(rondo_task_id task, const Kernel& kernel);

  // After the run.
  [[nodiscard]] Omission omission() const { return omission_; }

 private:
  struct Range {
    rondo_task_id first;
    rondo_task_id last;
  };

  struct Argument {
    rondo_tensor tensor;  // A copy, since an inline task's own does not outlast its kernel.
    const Kernel* kernel;
    uint32_t member;
    uint32_t access;
  };

  struct Task {
    std::vector<Argument> arguments;
    uint64_t blocks_to_come = 0;
    uint64_t running = 0;
    int64_t deferrals = 0;  // A completion may come before its kernel returns.
  };

  [[nodiscard]] bool has_chosen(rondo_task_id task, const Kernel& kernel) const;
  template <class Action>
  void locked(Action action);
  void add_member(rondo_task_id id, Task& task, uint32_t member, const Kernel& kernel,
                  const rondo_args& args);
  void write_if_ended(rondo_task_id id, Task& task);
  void write_tensors(rondo_task_id id, const Task& task, std::string_view when);

  std::span<const Kernel> kernels_;
  bool chooses_all_ = false;
  std::vector<Range> ranges_;
  std::vector<bool> chosen_kernels_;

  Mutex mutex_;  // Guards all that follows, and keeps a task's other blocks from its tensors.
  Folder* folder_ = nullptr;
  TimeLimit limit_;
  Omission omission_ = Omission::kNone;
  std::optional<File> index_;
  std::unordered_map<rondo_task_id, Task> tasks_;
};

}  // namespace rondo::trace

/** @file
 * Tasks with options. */
#ifndef RONDO_CPP_TASK_HPP
#define RONDO_CPP_TASK_HPP

#include <rondo/orch.h>

#include <rondo/cpp/args.hpp>
#include <rondo/cpp/config.hpp>

namespace rondo {
inline namespace v1 {

/** Names a kernel of a Program, for as long as that or a callable of it lasts. */
struct Kernel {
  /** The kernel at that place. */
  constexpr Kernel(uint32_t place = 0, const detail::ScalarRule* rule = nullptr)
      : index(place), scalar_rule(rule) {}

  uint32_t index; /**< Its place in the order of adding. */
  /** @cond */
  const detail::ScalarRule* scalar_rule;
  /** @endcond */
};

/** The options of a task that is a lambda, as in rondo_task. */
struct TaskOptions {
  int32_t priority = 0;         /**< Among ready tasks, higher starts first. */
  uint32_t blocks = 1;          /**< Runs the lambda that many times. */
  bool sync_start = false;      /**< All blocks hold a core at once, for Call::barrier(). */
  Span<const TaskId> after;     /**< Explicit edges. */
  Span<const uint32_t> targets; /**< The cubes, any of which may run it. */
};

/** A kernel with its arguments, and the options of rondo_task. It owns copies of them all. */
class Task {
 public:
  /** A task of one block that may run anywhere. */
  explicit Task(Kernel kernel, ArgList args = {})
      : args_(args.to_vector()), scalar_rule_(kernel.scalar_rule) {
    fields_.kernel = kernel.index;
  }

  /** Adds explicit edges. */
  Task& after(Span<const TaskId> tasks) {
    after_.insert(after_.end(), tasks.begin(), tasks.end());
    return *this;
  }

  /** Runs the kernel that many times. */
  Task& blocks(uint32_t count) {
    fields_.block_count = count;
    return *this;
  }

  /** All blocks hold a core at once, and may use Call::barrier(). */
  Task& sync_start() {
    fields_.flags |= RONDO_TASK_SYNC_START;
    return *this;
  }

  /** Among ready tasks, higher starts first. */
  Task& priority(int32_t level) {
    fields_.priority = level;
    return *this;
  }

  /** The children (cubes, on a chip), any of which may run it. */
  Task& targets(Span<const uint32_t> children) {
    targets_ = children.to_vector();
    return *this;
  }

  /** The settings of a child callable's run. */
  Task& config(const Config& settings) {
    config_ = detail::share<Config>(settings);
    return *this;
  }

  /** The task as the C surface takes it. It points into the Task. */
  class Raw {
   public:
    /** Packs `task`. `gains_scalars` says that the runtime will append some. */
    explicit Raw(const Task& task, bool gains_scalars = false)
        : args_(task.args_, gains_scalars && task.scalar_rule_ && task.scalar_rule_->takes_kinds
                                ? nullptr
                                : task.scalar_rule_),
          task_(task.fields_) {
      task_.args = args_.raw();
      task_.after = task.after_.data();
      task_.after_count = detail::count_of(task.after_);
      task_.targets = task.targets_.data();
      task_.target_count = detail::count_of(task.targets_);
      if (task.config_) {
        config_ = task.config_->raw();
        task_.config = &config_;
      }
    }
    Raw(const Raw&) = delete;
    Raw& operator=(const Raw&) = delete;

    /** Lasts as long as this object. */
    const rondo_task* get() const { return &task_; }

   private:
    detail::PackedArgs args_;
    rondo_task task_;
    rondo_call_config config_;
  };

 private:
  rondo_task fields_ = detail::sized<rondo_task>();
  std::vector<Arg> args_;
  const detail::ScalarRule* scalar_rule_;
  std::vector<TaskId> after_;
  std::vector<uint32_t> targets_;
  std::shared_ptr<const Config> config_;
};

}  // namespace v1
}  // namespace rondo

#endif

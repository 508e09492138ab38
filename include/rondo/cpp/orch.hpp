/** @file
 * Submitting tasks, and scopes. */
#ifndef RONDO_CPP_ORCH_HPP
#define RONDO_CPP_ORCH_HPP

#include <rondo/orch.h>

#include <rondo/cpp/args.hpp>
#include <rondo/cpp/config.hpp>

namespace rondo {
inline namespace v1 {

/** Names a kernel of a Program. */
struct Kernel {
  uint32_t index; /**< Its place in the order of adding. */
};

/** A kernel with its arguments, and the options of rondo_task. It owns copies of them all. */
class Task {
 public:
  /** A task of one block that may run anywhere. */
  explicit Task(Kernel kernel, ArgList args = {}) : args_(args.to_vector()) {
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
    /** Packs `task`. */
    explicit Raw(const Task& task) : args_(task.args_), task_(task.fields_) {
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
  std::vector<TaskId> after_;
  std::vector<uint32_t> targets_;
  std::shared_ptr<const Config> config_;
};

/** What an orchestration submits to, until it returns.
 *
 * Once the run has failed, each call throws Error to unwind the orchestration. Let that pass: the
 * run's caller gets the first failure, with the runtime's message. */
class Orch {
 public:
  /** Also for use inside an orchestration of the C kind. */
  explicit Orch(rondo_orch* raw) : raw_(raw) {}
  Orch(const Orch&) = delete;
  Orch& operator=(const Orch&) = delete;

  /** Adds a task after all earlier ones that it conflicts with. Allocates nothing. */
  TaskId submit(Kernel kernel, ArgList args = {}) {
    const detail::PackedArgs packed(args);
    rondo_task task = detail::sized<rondo_task>();
    task.kernel = kernel.index;
    task.args = packed.raw();
    return submit_raw(&task);
  }

  /** The same with options. */
  TaskId submit(const Task& task) { return submit_raw(Task::Raw(task).get()); }

  /** Adds one node whose members start together. `flags` is 0 or RONDO_GROUP_SAME_CUBE. */
  TaskId submit_group(Span<const Task> members, uint32_t flags = 0) {
    std::vector<std::unique_ptr<Task::Raw>> packed;
    std::vector<const rondo_task*> tasks;
    packed.reserve(members.size());
    for (const Task& member : members) {
      packed.emplace_back(new Task::Raw(member));
      tasks.push_back(packed.back()->get());
    }
    TaskId id = 0;
    detail::check_run(rondo_submit_group(raw_, tasks.data(), detail::count_of(tasks), flags, &id));
    return id;
  }

  /** Uninitialised memory that lasts until the innermost scope and the tasks given it end. */
  Tensor alloc(uint32_t dtype, Shape shape) {
    rondo_tensor tensor;
    detail::check_run(rondo_alloc(raw_, dtype, detail::count_of(shape), shape.data(), &tensor));
    return Tensor(tensor);
  }

  /** The same by type. */
  template <class T>
  Tensor alloc(Shape shape) {
    return alloc(dtype_of<T>(), shape);
  }

  /** Blocks until the orchestration itself may use the view with that access. */
  void wait(const Tensor& tensor, uint32_t access = RONDO_IN) {
    detail::check_run(rondo_wait(raw_, &tensor.raw(), access));
  }

  /** Fails without an exception: `return orch.fail(2, "no rows");` */
  int32_t fail(int32_t code, const std::string& message) {
    return rondo_orch_fail(raw_, code, message.c_str());
  }

  /** In a child, its index in the group that it was submitted with; else 0. */
  uint32_t rank() const { return rondo_orch_rank(raw_); }
  /** The size of that group; 1 outside one. */
  uint32_t member_count() const { return rondo_orch_member_count(raw_); }
  /** The children of the worker that runs this; 0 on a chip. */
  uint32_t child_count() const { return rondo_orch_child_count(raw_); }
  /** The Config's; in a child, that of Task::config(). */
  void* run_data() const { return rondo_orch_run_data(raw_); }
  /** For the C surface. */
  rondo_orch* raw() const { return raw_; }

 private:
  TaskId submit_raw(const rondo_task* task) {
    TaskId id = 0;
    detail::check_run(rondo_submit(raw_, task, &id));
    return id;
  }

  rondo_orch* raw_;
};

/** A scope, one ring deeper, for as long as this object lives. Its end waits for no task. */
class Scope {
 public:
  /** `flags` is 0 or RONDO_SCOPE_MANUAL. */
  explicit Scope(Orch& orch, uint32_t flags = 0) : orch_(orch.raw()) {
    detail::check_run(rondo_scope_begin(orch_, flags));
  }
  ~Scope() { rondo_scope_end(orch_); }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  rondo_orch* orch_;
};

}  // namespace v1
}  // namespace rondo

#endif

/** @file
 * Submitting tasks, and scopes. */
#ifndef RONDO_CPP_ORCH_HPP
#define RONDO_CPP_ORCH_HPP

#include <rondo/cpp/lambda.hpp>
#include <rondo/cpp/task.hpp>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

template <class T>
using IfLambda = typename std::enable_if<!std::is_convertible<T, Kernel>::value &&
                                         !std::is_convertible<T, const Task&>::value &&
                                         !std::is_convertible<T, const TaskOptions&>::value>::type;

}  // namespace detail
/** @endcond */

/** What an orchestration submits to, until it returns.
 *
 * Once the run has failed, each call throws Error to unwind the orchestration. Let that pass: the
 * run's caller gets the first failure, with the runtime's message. */
class Orch {
 public:
  /** Also for use inside an orchestration of the C kind. */
  explicit Orch(rondo_orch* raw) : raw_(raw) {}
  /** @cond */
  Orch(rondo_orch* raw, const detail::LambdaKernels& lambdas, const void* frame)
      : raw_(raw), lambdas_(&lambdas), frame_(frame) {}
  /** @endcond */
  Orch(const Orch&) = delete;
  Orch& operator=(const Orch&) = delete;

  /** Adds a task that calls a copy of `function`, after all earlier ones whose views conflict with
   * `uses`, such as `in(a), out(b)`. The function takes all of those views or none, after an
   * optional `Call&`, and returns nothing or a code. If it captures only plain data, this allocates
   * nothing. Neither it nor a view may refer to the orchestration's local variables. */
  template <class Function, class... Uses, class = detail::IfLambda<Function>>
  TaskId submit(Function function, const Uses&... uses) {
    rondo_task task = detail::sized<rondo_task>();
    return submit_lambda(task, function, uses...);
  }

  /** The same with options. */
  template <class Function, class... Uses>
  TaskId submit(const TaskOptions& options, Function function, const Uses&... uses) {
    rondo_task task = detail::sized<rondo_task>();
    task.priority = options.priority;
    task.block_count = options.blocks;
    task.flags = options.sync_start ? uint32_t{RONDO_TASK_SYNC_START} : 0U;
    task.after = options.after.data();
    task.after_count = detail::count_of(options.after);
    task.targets = options.targets.data();
    task.target_count = detail::count_of(options.targets);
    return submit_lambda(task, function, uses...);
  }

  /** Adds a task of one of the program's kernels. Allocates nothing. */
  TaskId submit(Kernel kernel, ArgList args = {}) {
    const detail::PackedArgs packed(args, kernel.scalar_rule);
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

  template <class Function, class... Uses>
  TaskId submit_lambda(rondo_task& task, Function& function, const Uses&... uses) {
    using Packed = detail::PackedLambda<Function>;
    const detail::LambdaRunner runner = &Packed::template run<Uses...>;
    task.kernel = kernel_for(runner);
    Packed packed(function, *lambdas_);
    packed.words[0] = reinterpret_cast<uintptr_t>(runner);
    const rondo_arg views[sizeof...(Uses) == 0 ? 1 : sizeof...(Uses)] = {
        static_cast<const Arg&>(uses).raw()...};
    const detail::OrchestrationStack stack(frame_);
    bool dangles = packed.refers_to(stack);
    for (size_t index = 0; index != sizeof...(Uses); ++index)
      dangles = dangles || stack.holds(reinterpret_cast<uintptr_t>(views[index].tensor->data));
    if (dangles) detail::OrchestrationStack::refuse();
    task.args = {views, packed.words, sizeof...(Uses), sizeof packed.words / sizeof(uint64_t)};
    return submit_raw(&task);
  }

  uint32_t kernel_for(detail::LambdaRunner runner) {
    for (uint32_t index = 0; index < runner_count_; ++index) {
      if (runners_[index] == runner) return lambdas_->first + index;
    }
    if (lambdas_ == nullptr || !lambdas_->held)
      detail::throw_status(RONDO_INVALID_STATE,
                           "submitting a lambda needs Program::with_lambdas()");
    if (runner_count_ < detail::LambdaKernels::kCount) runners_[runner_count_++] = runner;
    return lambdas_->first + runner_count_ - 1;
  }

  rondo_orch* raw_;
  const detail::LambdaKernels* lambdas_ = nullptr;
  const void* frame_ = nullptr;
  detail::LambdaRunner runners_[detail::LambdaKernels::kCount] = {};  // In the order first seen.
  uint32_t runner_count_ = 0;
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

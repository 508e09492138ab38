/** @file
 * Submitting tasks, and scopes. */
#ifndef RONDO_CPP_ORCH_HPP
#define RONDO_CPP_ORCH_HPP

#include <rondo/cpp/lambda.hpp>
#include <rondo/cpp/task.hpp>

#include <exception>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

template <class T>
using IfLambda = typename std::enable_if<!std::is_convertible<T, Kernel>::value &&
                                         !std::is_convertible<T, const Task&>::value &&
                                         !std::is_convertible<T, const TaskOptions&>::value>::type;

inline bool is_unwinding() {
#if defined(__cpp_lib_uncaught_exceptions)
  return std::uncaught_exceptions() != 0;
#else
  return std::uncaught_exception();
#endif
}

}  // namespace detail
/** @endcond */

/** What an orchestration or a kernel submits to, until it returns.
 *
 * Once the run has failed, each call throws Error to unwind the orchestration. Let that pass: the
 * run's caller gets the first failure, with the runtime's message. */
class Orch {
 public:
  /** Also for use inside an orchestration of the C kind. */
  explicit Orch(rondo_orch* raw) : raw_(raw) {}
  /** @cond */
  Orch(rondo_orch* raw, detail::ProgramContext& program, const void* frame)
      : raw_(raw), program_(&program), frame_(frame) {}
  /** @endcond */
  /** For Call::orch(). */
  Orch(Orch&& other) noexcept
      : raw_(other.raw_),
        program_(other.program_),
        frame_(other.frame_),
        call_(other.call_),
        lends_locals_(other.lends_locals_) {
    other.call_ = nullptr;
  }
  Orch& operator=(const Orch&) = delete;

  /** A kernel's handle waits for its tasks if one was given a local variable of the kernel, or if
   * an exception is on its way. So declare it after whatever they use. */
  ~Orch() {
    if (call_ != nullptr && (lends_locals_ || detail::is_unwinding())) rondo_kernel_wait(call_);
  }

  /** Adds a task that calls a copy of `function`, after all earlier ones whose views conflict with
   * `uses`, such as `in(a), out(b)`. The function takes all of those views or none, after an
   * optional `Call&`, and returns nothing or a code. If it captures only plain data, this allocates
   * nothing. Neither it nor a view may refer to an orchestration's local variables. */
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
  RONDO_CPP_INLINE TaskId submit(Kernel kernel, ArgList args = {}) {
    if (!detail::FewArgs::can_hold(args, kernel.scalar_rule)) return submit_many(kernel, args);
    detail::FewArgs packed;
    return submit_packed(kernel, packed.pack(args, kernel.scalar_rule));
  }

  /** The same with options. */
  RONDO_CPP_NOINLINE TaskId submit(const Task& task) {
    const Task::Raw packed(task);
    note_locals(packed.get()->args);
    return submit_raw(packed.get());
  }

  /** Adds one node whose members start together. `flags` is 0 or RONDO_GROUP_SAME_CUBE. */
  TaskId submit_group(Span<const Task> members, uint32_t flags = 0) {
    std::vector<std::unique_ptr<Task::Raw>> packed;
    std::vector<const rondo_task*> tasks;
    packed.reserve(members.size());
    for (const Task& member : members) {
      packed.emplace_back(new Task::Raw(member));
      tasks.push_back(packed.back()->get());
      note_locals(tasks.back()->args);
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

  /** Ends the life of the block from alloc() that the view lies in, without waiting for its tasks.
   */
  void release(const Tensor& tensor) { detail::check_run(rondo_release(raw_, &tensor.raw())); }

  /** Blocks until the caller itself may use the view with that access. */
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
  friend class Call;

  RONDO_CPP_INLINE void note_locals(const rondo_args& args) {
    if (call_ != nullptr && !lends_locals_)
      lends_locals_ = detail::LocalStack(frame_).holds_any(args);
  }

  RONDO_CPP_NOINLINE TaskId submit_many(Kernel kernel, ArgList args) {
    const detail::PackedArgs packed(args, kernel.scalar_rule);
    return submit_packed(kernel, packed.raw());
  }

  RONDO_CPP_INLINE TaskId submit_packed(Kernel kernel, const rondo_args& args) {
    rondo_task task = detail::sized<rondo_task>();
    task.kernel = kernel.index;
    task.args = args;
    note_locals(args);
    return submit_raw(&task);
  }

  RONDO_CPP_INLINE TaskId submit_raw(const rondo_task* task) {
    TaskId id = 0;
    detail::check_run(rondo_submit(raw_, task, &id));
    return id;
  }

  template <class Function, class... Uses>
  TaskId submit_lambda(rondo_task& task, Function& function, const Uses&... uses) {
    using Packed = detail::PackedLambda<Function>;
    const detail::LambdaRunner runner = &Packed::template run<Uses...>;
    if (program_ == nullptr) detail::LambdaKernels::refuse();
    const uint32_t promises = call_ == nullptr ? program_->desc.flags : 0U;
    task.kernel = !Packed::kKnowsEveryByte && (promises & RONDO_CALLABLE_VERIFY_GRAPH) != 0
                      ? program_->lambdas.last()
                      : program_->lambdas.kernel_for(reinterpret_cast<uintptr_t>(runner));
    const rondo_arg views[sizeof...(Uses) == 0 ? 1 : sizeof...(Uses)] = {
        static_cast<const Arg&>(uses).raw()...};
    bool reduces = false;
    for (const rondo_arg& view : views) reduces = reduces || view.access >= RONDO_INTO_SUM;
    Packed packed(function, *program_, (promises & RONDO_CALLABLE_STATIC_GRAPH) != 0, reduces);
    packed.words[0] = reinterpret_cast<uintptr_t>(runner);
    task.args = {views, packed.words, sizeof...(Uses), sizeof packed.words / sizeof(uint64_t)};
    const detail::LocalStack stack(frame_);
    const bool views_locals = stack.holds_any(task.args);
    if (views_locals || packed.refers_to(stack)) {
      if (call_ == nullptr && !views_locals && !Packed::kKnowsEveryByte)
        return submit_and_wait(task);
      if (call_ == nullptr) detail::LocalStack::refuse();
      lends_locals_ = true;
    }
    return submit_raw(&task);
  }

  // What looks like a reference to a local variable may be left-over padding, so it cannot be
  // refused. Either way the result is right if the task has ended before the variable can change.
  RONDO_CPP_COLD TaskId submit_and_wait(rondo_task task) {
    char byte = 0;
    const Tensor end(&byte, {});
    std::vector<rondo_arg> views(task.args.tensors, task.args.tensors + task.args.tensor_count);
    views.push_back({&end.raw(), RONDO_OUT, 0});
    task.args.tensors = views.data();
    ++task.args.tensor_count;
    const TaskId id = submit_raw(&task);
    wait(end);
    return id;
  }

  rondo_orch* raw_;
  detail::ProgramContext* program_ = nullptr;
  const void* frame_ = nullptr;
  const rondo_kernel_call* call_ = nullptr;  // Of the kernel whose handle this is.
  bool lends_locals_ = false;
};

inline Orch Call::orch() const {
  rondo_orch* raw = nullptr;
  detail::check(rondo_kernel_orch(&raw_, &raw), "this kernel cannot submit tasks");
  Orch handle(raw);
  handle.program_ = context_ != nullptr ? context_->program : nullptr;
  handle.frame_ = frame_;
  handle.call_ = &raw_;
  return handle;
}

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

/** @file
 * An orchestration and its kernels, before they are bound. */
#ifndef RONDO_CPP_PROGRAM_HPP
#define RONDO_CPP_PROGRAM_HPP

#include <rondo/callable.h>

#include <rondo/cpp/callbacks.hpp>
#include <rondo/cpp/signature.hpp>

#include <functional>
#include <set>

namespace rondo {
inline namespace v1 {

/** What a kernel may have besides its code, as in rondo_kernel_desc. */
struct KernelOptions {
  uint32_t core_kind = RONDO_CORE_ANY; /**< Such as RONDO_CORE_MATRIX. */
  uint64_t scratch_bytes = 0;          /**< Size of Call::scratch(). */
  /** On sim, the modelled time of one block. If it throws, the block costs nothing, and a lambda
   * kernel fails with that exception. */
  std::function<std::chrono::nanoseconds(const Call&)> cost;
};

/** @cond */
namespace detail {

struct ProgramState : ProgramContext {
  std::vector<rondo_kernel_desc> kernels;
  // Whatever the descs point to, or once did: a callable bound earlier may still use it.
  std::vector<std::shared_ptr<const void>> kept;
  std::set<size_t> floating_run_scalars;  // As its foreign kernels and its children's read them.

  // For the orchestration. A plugin's may be in any language.
  const ScalarRule* scalar_rule() const {
    return desc.orchestration != nullptr ? &lambda_rule : nullptr;
  }

  template <class T, class... Arguments>
  T* keep(Arguments&&... arguments) {
    const std::shared_ptr<T> object = share<T>(std::forward<Arguments>(arguments)...);
    kept.push_back(object);
    return object.get();
  }

  const char* keep_text(const std::string& text) { return or_null(*keep<std::string>(text)); }
};

}  // namespace detail
/** @endcond */

/** An orchestration and its kernels. Callables that are bound from it keep its lambdas alive.
 * Building one calls no Rondo function, so a plugin's initialiser may. */
class Program {
 public:
  /** `name` is for messages, and is what a plugin's host asks for. */
  explicit Program(const std::string& name = "") : state_(detail::share<detail::ProgramState>()) {
    state_->desc.name = state_->keep_text(name);
  }
  /** A program whose orchestration submits lambdas. */
  template <class Function>
  Program(const std::string& name, Function function) : Program(name) {
    with_lambdas().orchestration(std::move(function));
  }
  /** Leaves the other fit only to be assigned to or destroyed. */
  Program(Program&&) = default;
  /** Likewise. */
  Program& operator=(Program&&) = default;

  /** The callable `name` of a plugin, which is loaded when this is bound. */
  static Program plugin(const std::string& library, const std::string& name) {
    Program program(name);
    program.state_->desc.library = program.state_->keep<std::string>(library)->c_str();
    return program;
  }

  /** Adds a kernel that takes a `Call&`, and returns nothing or a code. Many cores may be inside
   * the one `function` at once. */
  template <class Function>
  Kernel kernel(const std::string& name, Function function, const KernelOptions& options = {}) {
    rondo_kernel_desc desc = describe(name, options, std::move(function), nullptr);
    desc.fn = &detail::KernelClosure<Function, std::nullptr_t>::run;
    return {kernel(desc).index, &state_->lambda_rule};
  }

  /** Adds a kernel for devices. It runs on the host, and only enqueues work on Call::stream(), as
   * rondo_kernel_desc.stream_fn does. See @ref devices. */
  template <class Function>
  Kernel stream_kernel(const std::string& name, Function function,
                       const KernelOptions& options = {}) {
    rondo_kernel_desc desc = describe(name, options, nullptr, std::move(function));
    desc.stream_fn = &detail::KernelClosure<std::nullptr_t, Function>::run_on_stream;
    return {kernel(desc).index, &state_->lambda_rule};
  }

  /** Adds a kernel with a function for cores and one for devices. Each of its tasks goes where it
   * should end sooner. */
  template <class Function, class StreamFunction>
  Kernel dual_kernel(const std::string& name, Function on_core, StreamFunction on_stream,
                     const KernelOptions& options = {}) {
    using Closure = detail::KernelClosure<Function, StreamFunction>;
    rondo_kernel_desc desc = describe(name, options, std::move(on_core), std::move(on_stream));
    desc.fn = &Closure::run;
    desc.stream_fn = &Closure::run_on_stream;
    return {kernel(desc).index, &state_->lambda_rule};
  }

  /** Lets the orchestration and the kernels submit lambdas. It adds the kernels "lambda 1" to
   * "lambda 8", which are dealt out to the types of lambdas as they are first submitted. */
  Program& with_lambdas() {
    if (state_->lambdas.first != detail::LambdaKernels::kNone) return *this;
    state_->lambdas.first = state_->desc.kernel_count;
    rondo_kernel_desc desc = detail::sized<rondo_kernel_desc>();
    desc.fn = &detail::run_lambda;
    desc.user_data = state_->keep<detail::KernelContext>(
        detail::KernelContext{state_.get(), detail::LambdaKernels::kNone});
    for (const char* name : {"lambda 1", "lambda 2", "lambda 3", "lambda 4", "lambda 5", "lambda 6",
                             "lambda 7", "lambda 8"}) {
      desc.name = name;
      kernel(desc);
    }
    if (!detail::kCanClearPadding) state_->kernels.back().flags = RONDO_KERNEL_PADDED_SCALARS;
    return *this;
  }

  /** Adds a plain C function; see @ref foreign_kernels. Throws if the signature has too few
   * parameters, or other floating-point types than the function. */
  template <class Result, class... Parameters>
  Kernel foreign(const std::string& name, Result (*function)(Parameters...),
                 const std::string& signature, const KernelOptions& options = {}) {
    detail::check_signature(name, signature, {detail::floating_spelling<Parameters>()...});
    rondo_kernel_desc desc = describe(name, options, nullptr, nullptr);
    desc.foreign_fn = reinterpret_cast<void (*)()>(function);
    desc.signature = state_->keep<std::string>(signature)->c_str();
    return kernel(desc);
  }

  /** Adds a kernel that runs `program` on a child of a host or pod. Unless the host has
   * RONDO_WORKER_FORK, it must be a plugin(). */
  Kernel child(const std::string& name, const Program& program) {
    rondo_kernel_desc desc = detail::sized<rondo_kernel_desc>();
    desc.name = state_->keep_text(name);
    desc.child = program.desc();
    state_->kept.push_back(program.state_);
    for (const size_t index : program.state_->floating_run_scalars)
      state_->floating_run_scalars.insert(index);
    return {kernel(desc).index, program.state_->scalar_rule()};
  }

  /** Adds a kernel of the C surface. What `desc` points to stays the caller's. */
  Kernel kernel(const rondo_kernel_desc& desc) {
    const detail::ScalarRule* rule = nullptr;
    if (desc.signature != nullptr) {
      rule = state_->keep<detail::ScalarRule>(detail::scalar_rule_of(desc.signature, 's'));
      const auto wanted = detail::scalar_rule_of(desc.signature, 'r').wanted;
      for (size_t index = 0; index < wanted.size(); ++index) {
        if (wanted[index] == detail::Kind::floating) state_->floating_run_scalars.insert(index);
      }
    }
    state_->kernels.push_back(desc);
    state_->desc.kernels = state_->kernels.data();
    return {state_->desc.kernel_count++, rule};
  }

  /** Sets the orchestration, which takes `(Orch&)` or `(Orch&, const Args&)`, and returns nothing
   * or a code. */
  template <class Function>
  Program& orchestration(Function function) {
    using Closure = detail::OrchestrationClosure<Function>;
    state_->desc.user_data = state_->keep<Closure>(Closure{std::move(function), *state_});
    state_->desc.orchestration = &Closure::run;
    return *this;
  }

  /** Promises a static graph, so that runs are replayed; see @ref replay. */
  Program& static_graph() {
    state_->desc.flags |= RONDO_CALLABLE_STATIC_GRAPH;
    return *this;
  }

  /** Makes that promise, and checks it in place of each replay. */
  Program& verify_graph() {
    state_->desc.flags |= RONDO_CALLABLE_VERIFY_GRAPH;
    return static_graph();
  }

  /** Promises that whatever its runs share is among their arguments, so that they may overlap; see
   * @ref overlapping. Many threads may then be inside the orchestration at once. */
  Program& concurrent() {
    state_->desc.flags |= RONDO_CALLABLE_CONCURRENT;
    return *this;
  }

  /** Bounds the recordings kept; 0 takes the default. */
  Program& replay_cache(uint32_t entries, uint64_t bytes = 0) {
    state_->desc.replay_cache_entries = entries;
    state_->desc.replay_cache_bytes = bytes;
    return *this;
  }

  /** For RONDO_PLUGIN_CALLABLES and the C surface. It lasts as long as this program. */
  const rondo_callable_desc* desc() const { return &state_->desc; }

 private:
  friend class Callable;

  template <class Function, class StreamFunction>
  rondo_kernel_desc describe(const std::string& name, const KernelOptions& options,
                             Function function, StreamFunction stream_function) {
    using Closure = detail::KernelClosure<Function, StreamFunction>;
    rondo_kernel_desc desc = detail::sized<rondo_kernel_desc>();
    desc.name = state_->keep_text(name);
    desc.core_kind = options.core_kind;
    desc.scratch_bytes = options.scratch_bytes;
    desc.user_data = state_->keep<Closure>(
        std::move(function), std::move(stream_function),
        detail::KernelContext{state_.get(), state_->desc.kernel_count}, options.cost);
    if (options.cost) desc.cost_ns = &Closure::cost_ns;
    return desc;
  }

  std::shared_ptr<detail::ProgramState> state_;
};

}  // namespace v1
}  // namespace rondo

#endif

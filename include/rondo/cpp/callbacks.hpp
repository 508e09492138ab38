/** @file
 * Lambdas as C callbacks. Not for users. */
#ifndef RONDO_CPP_CALLBACKS_HPP
#define RONDO_CPP_CALLBACKS_HPP

#include <rondo/cpp/call.hpp>
#include <rondo/cpp/orch.hpp>

#include <atomic>
#include <exception>
#include <functional>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

// For a catch block. An exception that nobody listens for goes on to the runtime, which reports its
// text. That of a kernel which has deferred does not, since its Completion may yet end the task.
template <class Context>
int32_t fail_for_exception(ExceptionLog& log, TaskId task, Context& context, const char* text,
                           bool has_deferred) {
  if (const int32_t code = log.record(task)) return context.fail(code, text);
  if (has_deferred) return context.fail(-1, std::string("threw an exception: ") + text);
  throw;
}

struct KernelGuard {
  template <class Body>
  static int32_t run(const KernelContext& context, const rondo_kernel_call& raw, Body body) {
    Call call(raw, context, RONDO_CPP_FRAME);
    int32_t code = 0;
    try {
      code = body(call);
    } catch (const std::exception& exception) {
      code = fail(call, exception.what());
    } catch (...) {
      code = fail(call, "an exception");
    }
    // Its Completion is gone, and the kernel's own failure says more than that.
    if (code != 0 && call.deferral_.use_count() == 1) call.deferral_->complete(0);
    return code;
  }

  RONDO_CPP_COLD static int32_t fail(Call& call, const char* text) {
    return fail_for_exception(*call.context_->program->log, call.task(), call, text,
                              call.deferral_ != nullptr);
  }
};

template <class Function>
auto orchestrate(Function& function, Orch& orch, const Args& args, Rank<1> /*rank*/)
    -> decltype(code_of(function, orch, args)) {
  return code_of(function, orch, args);
}

template <class Function>
int32_t orchestrate(Function& function, Orch& orch, const Args& /*args*/, Rank<0> /*rank*/) {
  return code_of(function, orch);
}

template <class Function>
struct OrchestrationClosure {
  Function function;
  ProgramContext& program;

  static int32_t run(rondo_orch* raw, const rondo_args* raw_args, void* user_data) {
    OrchestrationClosure& self = *static_cast<OrchestrationClosure*>(user_data);
    Orch orch(raw, self.program, RONDO_CPP_FRAME);
    try {
      return orchestrate(self.function, orch, Args(*raw_args), Rank<1>());
    } catch (const std::exception& exception) {
      return fail_for_exception(*self.program.log, 0, orch, exception.what(), false);
    } catch (...) {
      return fail_for_exception(*self.program.log, 0, orch, "an exception", false);
    }
  }
};

// The kernel of every task that is a lambda.
inline int32_t run_lambda(const rondo_kernel_call* raw) {
  const auto& context = *static_cast<const KernelContext*>(raw->user_data);
  const auto runner = reinterpret_cast<LambdaRunner>(static_cast<uintptr_t>(raw->args.scalars[0]));
  return KernelGuard::run(context, *raw,
                          [&](Call& call) { return runner(call, *context.program->held); });
}

using Cost = std::function<std::chrono::nanoseconds(const Call&)>;

// Either function is std::nullptr_t if the kernel lacks it.
template <class Function, class StreamFunction>
struct KernelClosure {
  Function function;
  StreamFunction stream_function;
  KernelContext context;
  Cost cost;
  std::atomic<bool> cost_threw{false};

  KernelClosure(Function&& body, StreamFunction&& stream_body, KernelContext place, Cost model)
      : function(std::move(body)),
        stream_function(std::move(stream_body)),
        context(place),
        cost(std::move(model)) {}

  static KernelClosure& of(const rondo_kernel_call* raw) {
    return *static_cast<KernelClosure*>(raw->user_data);
  }
  static int32_t run(const rondo_kernel_call* raw) {
    return of(raw).invoke(of(raw).function, *raw);
  }
  static int32_t run_on_stream(const rondo_kernel_call* raw) {
    return of(raw).invoke(of(raw).stream_function, *raw);
  }

  template <class Chosen>
  int32_t invoke(Chosen& chosen, const rondo_kernel_call& raw) {
    return KernelGuard::run(context, raw, [&](Call& call) -> int32_t {
      if (cost_threw.load()) cost(call);
      return code_of(chosen, call);
    });
  }

  // A cost cannot fail, so invoke() asks again, where an exception has a way out.
  static uint64_t cost_ns(const rondo_kernel_call* raw) noexcept {
    try {
      return static_cast<uint64_t>(std::max<int64_t>(of(raw).cost(Call(*raw)).count(), 0));
    } catch (...) {
      of(raw).cost_threw.store(true);
      return 0;
    }
  }
};

}  // namespace detail
/** @endcond */

}  // namespace v1
}  // namespace rondo

#endif

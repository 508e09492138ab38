/** @file
 * Lambdas as C callbacks, and the way of their exceptions back to the caller. Not for users. */
#ifndef RONDO_CPP_CALLBACKS_HPP
#define RONDO_CPP_CALLBACKS_HPP

#include <rondo/cpp/call.hpp>
#include <rondo/cpp/orch.hpp>

#include <atomic>
#include <exception>
#include <functional>
#include <iterator>
#include <list>
#include <mutex>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

// The exceptions of one program's callbacks. Each fails its run with a code of its own, by which
// the caller finds it again; so `run_data` stays the user's. An entry is kept while a run that
// began before it is still listening.
class ExceptionLog {
  struct Entry {
    size_t listeners_from_here = 0;
    int32_t code = 0;
    TaskId task = 0;
    std::exception_ptr exception;
  };

 public:
  // Lives from before a run begins until its result has been read.
  class Listener {
   public:
    explicit Listener(std::shared_ptr<ExceptionLog> log) : log_(std::move(log)) {
      const std::lock_guard<std::mutex> lock(log_->mutex_);
      first_ = std::prev(log_->entries_.end());
      ++first_->listeners_from_here;
    }
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    ~Listener() {
      std::list<Entry> unheard;  // Their destructors are users' code, and run outside the lock.
      const std::lock_guard<std::mutex> lock(log_->mutex_);
      --first_->listeners_from_here;
      std::list<Entry>& entries = log_->entries_;
      while (entries.size() > 1 && entries.front().listeners_from_here == 0)
        unheard.splice(unheard.end(), entries, entries.begin());
    }

    // What the caller of a failed run is to get.
    std::exception_ptr explain(const rondo_error& error, const Stats& stats) const {
      const std::lock_guard<std::mutex> lock(log_->mutex_);
      for (auto entry = first_; entry->exception; ++entry) {
        if (entry->code == error.user_code && entry->task == error.task) return entry->exception;
      }
      return std::make_exception_ptr(Error(error, stats));
    }

   private:
    std::shared_ptr<ExceptionLog> log_;
    std::list<Entry>::iterator first_;
  };

  ExceptionLog() : entries_(1) {}  // NOLINT(bugprone-throw-keyword-missing): the name misleads it.

  // For a catch block. 0 if nobody listens, as in a plugin or a child process.
  int32_t record(TaskId task) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (entries_.front().listeners_from_here == 0) return 0;
    Entry& entry = entries_.back();
    entries_.emplace_back();
    entry.code = INT32_MIN + static_cast<int32_t>(count_++ % (1U << 30U));
    entry.task = task;
    entry.exception = std::current_exception();
    return entry.code;
  }

 private:
  std::mutex mutex_;          // Guards the rest.
  std::list<Entry> entries_;  // The last one is blank.
  uint32_t count_ = 0;
};

using Listener = ExceptionLog::Listener;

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
  static int32_t run(ExceptionLog& log, const rondo_kernel_call& raw, Body body) {
    Call call(raw);
    int32_t code = 0;
    try {
      code = body(call);
    } catch (const std::exception& exception) {
      code = fail_for_exception(log, raw.task, call, exception.what(), call.deferral_ != nullptr);
    } catch (...) {
      code = fail_for_exception(log, raw.task, call, "an exception", call.deferral_ != nullptr);
    }
    // Its Completion is gone, and the kernel's own failure says more than that.
    if (code != 0 && call.deferral_.use_count() == 1) call.deferral_->complete(0);
    return code;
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
  ExceptionLog& log;
  const LambdaKernels& lambdas;

  static int32_t run(rondo_orch* raw, const rondo_args* raw_args, void* user_data) {
    OrchestrationClosure& self = *static_cast<OrchestrationClosure*>(user_data);
    Orch orch(raw, self.lambdas, RONDO_CPP_FRAME);
    try {
      return orchestrate(self.function, orch, Args(*raw_args), Rank<1>());
    } catch (const std::exception& exception) {
      return fail_for_exception(self.log, 0, orch, exception.what(), false);
    } catch (...) {
      return fail_for_exception(self.log, 0, orch, "an exception", false);
    }
  }
};

// The kernel of every task that is a lambda.
struct LambdaClosure {
  ExceptionLog& log;
  HeldLambdas& held;

  static int32_t run(const rondo_kernel_call* raw) {
    const LambdaClosure& self = *static_cast<const LambdaClosure*>(raw->user_data);
    const auto runner =
        reinterpret_cast<LambdaRunner>(static_cast<uintptr_t>(raw->args.scalars[0]));
    return KernelGuard::run(self.log, *raw, [&](Call& call) { return runner(call, self.held); });
  }
};

using Cost = std::function<std::chrono::nanoseconds(const Call&)>;

// Either function is std::nullptr_t if the kernel lacks it.
template <class Function, class StreamFunction>
struct KernelClosure {
  Function function;
  StreamFunction stream_function;
  ExceptionLog& log;
  Cost cost;
  std::atomic<bool> cost_threw{false};

  KernelClosure(Function&& body, StreamFunction&& stream_body, ExceptionLog& exceptions, Cost model)
      : function(std::move(body)),
        stream_function(std::move(stream_body)),
        log(exceptions),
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
    return KernelGuard::run(log, raw, [&](Call& call) -> int32_t {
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

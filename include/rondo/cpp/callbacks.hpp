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

// A callback returns nothing, or a code.
template <class Function, class... Arguments>
auto code_of(Function& function, Arguments&... arguments) ->
    typename std::enable_if<std::is_void<decltype(function(arguments...))>::value, int32_t>::type {
  function(arguments...);
  return 0;
}

template <class Function, class... Arguments>
auto code_of(Function& function, Arguments&... arguments) ->
    typename std::enable_if<!std::is_void<decltype(function(arguments...))>::value, int32_t>::type {
  static_assert(!std::is_same<decltype(function(arguments...)), bool>::value,
                "return nothing or a code, where 0 is success; true would fail the run");
  return function(arguments...);
}

// An exception that nobody listens for goes on to the runtime, which reports its text.
template <class Context, class Body>
int32_t guarded(ExceptionLog& log, TaskId task, Context& context, Body body) {
  try {
    return body();
  } catch (const std::exception& exception) {
    if (const int32_t code = log.record(task)) return context.fail(code, exception.what());
    throw;
  } catch (...) {
    if (const int32_t code = log.record(task)) return context.fail(code, "an exception");
    throw;
  }
}

template <class Function>
struct OrchestrationClosure {
  Function function;
  ExceptionLog& log;

  static int32_t run(rondo_orch* raw, const rondo_args* raw_args, void* user_data) {
    OrchestrationClosure& self = *static_cast<OrchestrationClosure*>(user_data);
    Orch orch(raw);
    const Args args(*raw_args);
    return guarded(self.log, 0, orch, [&] { return code_of(self.function, orch, args); });
  }
};

using Cost = std::function<std::chrono::nanoseconds(const Call&)>;

template <class Function>
struct KernelClosure {
  Function function;
  ExceptionLog& log;
  Cost cost;
  std::atomic<bool> cost_threw{false};

  KernelClosure(Function&& body, ExceptionLog& exceptions, Cost model)
      : function(std::move(body)), log(exceptions), cost(std::move(model)) {}

  static int32_t run(const rondo_kernel_call* raw) {
    KernelClosure& self = *static_cast<KernelClosure*>(raw->user_data);
    Call call(*raw);
    return guarded(self.log, raw->task, call, [&] {
      if (self.cost_threw.load()) self.cost(call);
      return code_of(self.function, call);
    });
  }

  // A cost cannot fail, so run() asks again, where an exception has a way out.
  static uint64_t cost_ns(const rondo_kernel_call* raw) noexcept {
    KernelClosure& self = *static_cast<KernelClosure*>(raw->user_data);
    try {
      return static_cast<uint64_t>(std::max<int64_t>(self.cost(Call(*raw)).count(), 0));
    } catch (...) {
      self.cost_threw.store(true);
      return 0;
    }
  }
};

}  // namespace detail
/** @endcond */

}  // namespace v1
}  // namespace rondo

#endif

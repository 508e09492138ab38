/** @file
 * The exception that Rondo throws. */
#ifndef RONDO_CPP_ERROR_HPP
#define RONDO_CPP_ERROR_HPP

#include <rondo/call_config.h>
#include <rondo/status.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

/** @cond */
// Keeps a rare path out of the code that calls it, so that the common one can be inlined.
#if defined(__GNUC__)
#define RONDO_CPP_COLD __attribute__((cold, noinline))
#define RONDO_CPP_NOINLINE __attribute__((noinline))
#define RONDO_CPP_FRAME __builtin_frame_address(0)
#define RONDO_CPP_RARELY(condition) __builtin_expect(condition, 0)
#else
#define RONDO_CPP_COLD
#define RONDO_CPP_NOINLINE
#define RONDO_CPP_FRAME static_cast<void*>(nullptr)
#define RONDO_CPP_RARELY(condition) (condition)
#endif

// For the path of a submit, where most of the work folds away once the list's length is known.
#if defined(__GNUC__) && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define RONDO_CPP_INLINE __attribute__((always_inline)) inline
#if __GNUC__ >= 8 && !defined(__clang__)  // Clang needs no hint, and warns of one that it drops.
#define RONDO_CPP_UNROLL _Pragma("GCC unroll 12")
#endif
#else
#define RONDO_CPP_INLINE inline
#endif
#ifndef RONDO_CPP_UNROLL
#define RONDO_CPP_UNROLL
#endif
/** @endcond */

namespace rondo {
inline namespace v1 {

/** What a run did. */
using Stats = rondo_run_stats;

/** A task's place in its run's submission order, from 1. */
using TaskId = rondo_task_id;

/** A refused call or a failed run. `what()` is the runtime's message. */
class Error : public std::runtime_error {
 public:
  /** A failure outside any task. */
  Error(rondo_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  /** The failure that a C function reported. */
  explicit Error(const rondo_error& error, const Stats& stats = Stats())
      : std::runtime_error(error.message),
        status_(error.status),
        user_code_(error.user_code),
        task_(error.task),
        stats_(stats) {}

  /** Such as RONDO_KERNEL_FAILED. */
  rondo_status status() const noexcept { return status_; }
  /** What the failing kernel or orchestration returned. */
  int32_t user_code() const noexcept { return user_code_; }
  /** The task that failed or was refused, or 0. */
  TaskId task() const noexcept { return task_; }
  /** What the run had done by then; zeros if this is not a run's failure. */
  const Stats& stats() const noexcept { return stats_; }

 private:
  rondo_status status_;
  int32_t user_code_ = 0;
  TaskId task_ = 0;
  Stats stats_ = Stats();
};

/** @cond */
namespace detail {

// Calls a C function whose last parameter is a rondo_error.
template <class Function, class... Arguments>
void checked(Function function, Arguments... arguments) {
  rondo_error error;
  if (function(arguments..., &error) != RONDO_OK) throw Error(error);
}

[[noreturn]] RONDO_CPP_COLD inline void throw_status(rondo_status status, const char* action) {
  throw Error(status, action + (": " + std::string(rondo_status_name(status))));
}

// For the C functions that give a status alone.
inline void check(rondo_status status, const char* action) {
  if (status != RONDO_OK) throw_status(status, action);
}

// For an orchestration's calls, whose message goes to the run's caller.
inline void check_run(rondo_status status) { check(status, "the run has failed"); }

// Under GCC, std::to_string brings in a unique symbol, which keeps a plugin from unloading.
inline std::string decimal(int64_t number) {
  char text[24];
  (void)std::snprintf(text, sizeof text, "%lld", static_cast<long long>(number));
  return text;
}

// The same goes for std::make_shared.
template <class T, class... Arguments>
std::shared_ptr<T> share(Arguments&&... arguments) {
  return std::shared_ptr<T>(new T(std::forward<Arguments>(arguments)...));
}

template <class Struct>
Struct sized() {
  Struct value = Struct();
  value.struct_size = sizeof value;
  return value;
}

inline const char* or_null(const std::string& text) {
  return text.empty() ? nullptr : text.c_str();
}

}  // namespace detail
/** @endcond */

}  // namespace v1
}  // namespace rondo

#endif

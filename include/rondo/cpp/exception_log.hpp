/** @file
 * The way of a callback's exception back to the run's caller. Not for users. */
#ifndef RONDO_CPP_EXCEPTION_LOG_HPP
#define RONDO_CPP_EXCEPTION_LOG_HPP

#include <rondo/cpp/error.hpp>

#include <exception>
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

}  // namespace detail
/** @endcond */

}  // namespace v1
}  // namespace rondo

#endif

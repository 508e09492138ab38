/** @file
 * What a program's callbacks share. Not for users. */
#ifndef RONDO_CPP_CONTEXT_HPP
#define RONDO_CPP_CONTEXT_HPP

#include <rondo/callable.h>

#include <rondo/cpp/exception_log.hpp>
#include <rondo/cpp/scalar.hpp>

#include <atomic>
#include <map>
#include <mutex>

namespace rondo {
inline namespace v1 {

/** @cond */
namespace detail {

// Closures that cannot travel inside their tasks. Each is kept until its last use. Those that a
// failed run leaves go once every run that was in progress when they were added has ended.
class HeldClosures {
 public:
  // Lives for as long as a run.
  class Lease {
   public:
    explicit Lease(std::shared_ptr<HeldClosures> held) : held_(std::move(held)) {
      const std::lock_guard<std::mutex> lock(held_->mutex_);
      first_number_ = held_->next_number_;
      older_ = held_->newest_;
      (older_ != nullptr ? older_->newer_ : held_->oldest_) = this;
      held_->newest_ = this;
    }
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;

    ~Lease() {
      std::unique_lock<std::mutex> lock(held_->mutex_);
      (older_ != nullptr ? older_->newer_ : held_->oldest_) = newer_;
      (newer_ != nullptr ? newer_->older_ : held_->newest_) = older_;
      if (older_ != nullptr) return;
      const uint64_t end = newer_ != nullptr ? newer_->first_number_ : held_->next_number_;
      Entries& entries = held_->entries_;
      while (!entries.empty() && entries.begin()->first < end) {
        std::shared_ptr<void> unrun = std::move(entries.begin()->second.closure);
        entries.erase(entries.begin());
        lock.unlock();  // Its destructor is users' code.
        unrun.reset();
        lock.lock();
      }
    }

   private:
    std::shared_ptr<HeldClosures> held_;
    uint64_t first_number_;
    Lease* older_;
    Lease* newer_ = nullptr;
  };

  uint64_t add(std::shared_ptr<void> closure) {
    const std::lock_guard<std::mutex> lock(mutex_);
    entries_.insert(entries_.end(), Entries::value_type(next_number_, {std::move(closure), 0}));
    return next_number_++;
  }

  // The last of `use_count` calls removes it.
  std::shared_ptr<void> take(uint64_t number, uint32_t use_count) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto entry = entries_.find(number);
    if (entry == entries_.end()) refuse_replay();
    std::shared_ptr<void> closure = entry->second.closure;
    if (++entry->second.uses == use_count) entries_.erase(entry);
    return closure;
  }

  [[noreturn]] static void refuse_replay() {
    throw Error(RONDO_INVALID_ARGUMENT,
                "a lambda of a static graph must capture only plain data, of at most 2040 bytes");
  }

 private:
  struct Entry {
    std::shared_ptr<void> closure;
    uint32_t uses;
  };
  using Entries = std::map<uint64_t, Entry>;

  std::mutex mutex_;  // Guards the rest, and the links between leases.
  Entries entries_;
  uint64_t next_number_ = 1;
  Lease* oldest_ = nullptr;
  Lease* newest_ = nullptr;
};

// The kernels of a program that run lambdas. The runtime times and names tasks by their kernel, so
// each type of lambda gets its own, while they last.
class LambdaKernels {
 public:
  enum : uint32_t { kCount = 8, kNone = UINT32_MAX };

  uint32_t first = kNone;  // The index of the first.

  // Relaxed: an entry is set once, and is only compared.
  uint32_t kernel_for(uintptr_t type) {
    for (uint32_t index = 0; index < kCount - 1; ++index) {
      const uintptr_t owner = types_[index].load(std::memory_order_relaxed);
      if (owner == type || (owner == 0 && claim(index, type))) return first + index;
    }
    return last();
  }

  uint32_t last() const {
    check_added();
    return first + kCount - 1;
  }

  [[noreturn]] static void refuse() {
    throw_status(RONDO_INVALID_STATE, "submitting a lambda needs Program::with_lambdas()");
  }

 private:
  void check_added() const {
    if (first == kNone) refuse();
  }

  RONDO_CPP_COLD bool claim(uint32_t index, uintptr_t type) {
    check_added();
    uintptr_t owner = 0;
    return types_[index].compare_exchange_strong(owner, type, std::memory_order_relaxed) ||
           owner == type;
  }

  std::atomic<uintptr_t> types_[kCount - 1] = {};
};

struct ProgramContext {
  rondo_callable_desc desc = sized<rondo_callable_desc>();
  std::shared_ptr<ExceptionLog> log = share<ExceptionLog>();
  std::shared_ptr<HeldClosures> held = share<HeldClosures>();
  LambdaKernels lambdas;
  ScalarRule lambda_rule = ScalarRule::of_lambda();
};

struct KernelContext {
  ProgramContext* program;
  uint32_t index;  // LambdaKernels::kNone for the kernels of lambdas.
};

}  // namespace detail
/** @endcond */

}  // namespace v1
}  // namespace rondo

#endif

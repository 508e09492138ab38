// The live objects of one type in this process, for the rare questions that cross workers. No
// task's path comes here.
#pragma once

#include <atomic>

#include "platform.h"

namespace rondo {

// `T` has a member `T* next_in_process`. The list is locked for as long as one of these exists.
template <class T>
class ProcessList {
 public:
  // The lock holds the epoch of its holder, since one from before a fork is gone.
  ProcessList() {
    constexpr uint64_t kPauseNs = 10'000;
    const uint32_t own = platform::process_epoch() + 1;
    // Acquire pairs with the release in the destructor.
    while (lock_.exchange(own, std::memory_order_acquire) == own) platform::nap(kPauseNs);
  }
  ProcessList(const ProcessList&) = delete;
  ProcessList& operator=(const ProcessList&) = delete;
  ~ProcessList() { lock_.store(0, std::memory_order_release); }

  // NOLINTBEGIN(readability-convert-member-functions-to-static): they need the lock.
  T*& first() const { return first_; }
  void remove(const T& member) const {
    T** link = &first_;
    while (*link != nullptr && *link != &member) link = &(*link)->next_in_process;
    if (*link != nullptr) *link = member.next_in_process;
  }
  // NOLINTEND(readability-convert-member-functions-to-static)

 private:
  static inline std::atomic<uint32_t> lock_{0};
  static inline T* first_ = nullptr;
};

}  // namespace rondo

// How long diagnostics may go on working once their run's timeout has passed or its token has been
// triggered. They do not stop at once, since the files of a run that timed out are the ones most
// wanted. For one thread at a time.
#pragma once

#include <new>
#include <string_view>

#include "scheduler/run_state.h"

namespace rondo::trace {

// Thrown to leave a piece of work that the limit has ended.
struct OutOfTime {};

class TimeLimit {
 public:
  TimeLimit() = default;
  explicit TimeLimit(const Interrupts& interrupts) : interrupts_(interrupts) {}

  [[nodiscard]] bool exists() const { return interrupts_.any(); }

  // Asked after each small step of work. The first steps are always allowed, so that a small run
  // gets its files even on a busy machine.
  bool is_reached() {
    constexpr uint64_t kStepsAlwaysAllowed = 32, kGraceNs = 250'000'000;
    if (interrupts_.check(nullptr) == RONDO_OK) return false;
    if (steps_++ == 0) noticed_ns_ = platform::now_ns();
    return steps_ > kStepsAlwaysAllowed && platform::now_ns() - noticed_ns_ > kGraceNs;
  }

  void check() {
    if (is_reached()) throw OutOfTime();
  }

 private:
  Interrupts interrupts_;
  uint64_t steps_ = 0;
  uint64_t noticed_ns_ = 0;
};

// Why a run's diagnostics leave something out. That never changes the run's status.
enum class Omission : uint8_t { kNone, kEdges, kMemory, kTime };

constexpr std::string_view name_of(Omission omission) {
  constexpr std::string_view kNames[] = {"", "edges", "memory", "time"};
  return kNames[static_cast<size_t>(omission)];
}

// Does the work, and says what cut it short.
template <class Work>
Omission attempt(Work work) {
  try {
    work();
    return Omission::kNone;
  } catch (const std::bad_alloc&) {
    return Omission::kMemory;
  } catch (const OutOfTime&) {
    return Omission::kTime;
  }
}

}  // namespace rondo::trace

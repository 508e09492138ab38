// Ways to show that things happen at the same time, which hold on a loaded machine.
#pragma once

#include <atomic>
#include <functional>

namespace harness {

void nap_ms(int milliseconds);

// Polls, giving up only after so long that the condition will never hold.
bool eventually(const std::function<bool()>& condition);
bool eventually(const std::atomic<bool>& flag);

// Met only if all parties are inside attend() at once.
class Meeting {
 public:
  explicit Meeting(int parties) : parties_(parties) {}

  void attend();
  bool met() const { return satisfied_ == parties_; }

 private:
  int parties_;
  std::atomic<int> arrived_ = 0;
  std::atomic<int> satisfied_ = 0;
};

// Work that takes a millisecond, until two calls have been seen in progress together.
class SlowWork {
 public:
  void run();
  bool overlapped() const { return overlapped_; }

 private:
  static constexpr int kLastNap = 400;  // By then the work must be on offer to other cores.

  std::atomic<int> naps_ = 0;
  std::atomic<int> in_progress_ = 0;
  std::atomic<bool> overlapped_ = false;
};

}  // namespace harness

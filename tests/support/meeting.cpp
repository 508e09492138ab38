#include "support/meeting.h"

#include <chrono>
#include <thread>

namespace harness {

using namespace std::chrono_literals;

void nap_ms(int milliseconds) { std::this_thread::sleep_for(milliseconds * 1ms); }

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(100us);
  }
  return true;
}

bool eventually(const std::atomic<bool>& flag) {
  return eventually([&] { return flag.load(); });
}

void Meeting::attend() {
  ++arrived_;
  if (eventually([&] { return arrived_ >= parties_; })) ++satisfied_;
}

void SlowWork::run() {
  if (overlapped_) return;
  if (++in_progress_ > 1) overlapped_ = true;
  nap_ms(1);
  // The machine may have kept the other core waiting all this while.
  if (++naps_ == kLastNap) eventually(overlapped_);
  --in_progress_;
}

}  // namespace harness

#include "onboard/run_gate.h"

#include <algorithm>

#include "onboard/caller.h"

namespace rondo::platform {
namespace {

// An opening takes about a microsecond. A longer period makes that a smaller share of small runs,
// but is also how late a stream of them may notice that its thread has changed its signal mask.
constexpr uint64_t kOpeningNs = 250'000;
// So many runs in a row have openings of their own, however short they are.
constexpr uint64_t kSpareOpenings = 64;
// A core that is on a processor gives its pass up well within this.
constexpr uint64_t kCloseSpinNs = 3'000;

}  // namespace

void RunGate::begin_run(const Caller* starter) {
  const uint64_t now = now_ns();
  const bool shares = paid_until_ns_ > now + kSpareOpenings * kOpeningNs;
  const bool is_same_caller =
      starter != nullptr ? *starter == caller_
                         : opener_ == thread_pointer() && float_mode() == caller_.float_mode;
  if (!shares || !is_same_caller || !is_open_.load(std::memory_order_relaxed)) {
    close();
    if (!shares) paid_until_ns_ = std::max(paid_until_ns_, now) + kOpeningNs;
    is_shared_ = shares;
    caller_ = starter != nullptr ? *starter : describe_caller();
    opener_ = starter != nullptr ? nullptr : thread_pointer();
    is_open_.store(true);
  }
  is_running_.store(true, std::memory_order_relaxed);
}

void RunGate::end_run() {
  is_running_.store(false, std::memory_order_relaxed);
  if (!is_shared_) close();
}

void RunGate::close() {
  if (!is_open_.load(std::memory_order_relaxed)) return;
  is_open_.store(false);
  if (pass_count_.load() == 0) return;
  for (const uint64_t until = now_ns() + kCloseSpinNs; now_ns() < until; relax()) {
    if (pass_count_.load() == 0) return;
  }
  closer_sleeps_.store(true);  // Sequentially consistent with the load in return_pass().
  while (const uint32_t count = pass_count_.load()) sleep_on(pass_count_, count, kForever);
  closer_sleeps_.store(false);
}

void RunGate::return_pass() {
  if (pass_count_.fetch_sub(1) == 1 && closer_sleeps_.load()) wake_all(pass_count_);
}

bool RunGate::Pass::take() {
  gate_.pass_count_.fetch_add(1);
  is_held_ = gate_.is_open_.load();
  if (is_held_) {
    act_as(gate_.caller_);
  } else {
    gate_.return_pass();
  }
  return is_held_;
}

void RunGate::Pass::give_up() {
  if (!is_held_) return;
  is_held_ = false;
  block_own_signals();
  gate_.return_pass();
}

}  // namespace rondo::platform

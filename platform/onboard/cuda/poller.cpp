#include "onboard/cuda/poller.h"

#include "onboard/chip.h"

namespace rondo::platform::cuda {
namespace {

// Shorter naps end runs sooner, but each question competes with launches for the driver's lock.
constexpr uint64_t kPollNs = 40'000;

}  // namespace

Status Poller::start(Chip& chip, const DeviceProgram& program, Context context,
                     rondo_error* error) {
  chip_ = &chip;
  program_ = program;
  context_ = context;
  const auto body = [](void* self) -> void* {
    static_cast<Poller*>(self)->poll();
    return nullptr;
  };
  if (const int failure = spawn(handle_, body, this, chip.thread_options.stack_bytes)) {
    chip_ = nullptr;
    return fail(error, RONDO_OUT_OF_MEMORY,
                "the system refused a thread for the devices (errno %d)", failure);
  }
  chip.device_thread = handle_.id;
  while (has_started_.load() == 0) sleep_on(has_started_, 0, kForever);
  return RONDO_OK;
}

void Poller::stop() {
  if (chip_ == nullptr) return;
  is_stopping_.store(true);
  request_step();
  join(handle_);
}

// A napping thread is left to nap, since waking it would cost more than a launch.
void Poller::request_step() {
  if (state_.load() != kRequested && state_.exchange(kRequested) == kAsleep) wake_all(state_);
}

void Poller::act_as_caller(const Caller& caller) {
  if (is_this_thread() && !std::exchange(is_acting_, true)) act_as(caller);
}

void Poller::stop_acting() {
  if (is_this_thread() && std::exchange(is_acting_, false)) block_own_signals();
}

void Poller::poll() {
  thread_.store(thread_id());
  name_this_thread("rondo-devices");
  move_thread(chip_->allowed);
  sharpen_naps();
  const CurrentContext current(context_);
  const CaptureMode mode(kThreadLocalMode);
  chip_->thread_options.announce(chip_->info.core_count, true);
  has_started_.store(1);
  wake_all(has_started_);
  for (;;) {
    while (state_.load() == kAsleep) sleep_on(state_, kAsleep, kForever);
    state_.store(kAwake);
    if (is_stopping_.load()) break;
    const bool is_outstanding = program_.step(program_.context);
    stop_acting();
    if (is_outstanding) {
      nap(kPollNs);
    } else {
      uint32_t expected = kAwake;
      state_.compare_exchange_strong(expected, kAsleep);
    }
  }
  chip_->thread_options.announce(chip_->info.core_count, false);
}

}  // namespace rondo::platform::cuda

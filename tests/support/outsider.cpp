#include "support/outsider.h"

namespace harness {

Outsider::Outsider() : thread_([this] { serve(); }) {}

Outsider::~Outsider() {
  post([this] {
    const std::lock_guard guard(lock_);
    closing_ = true;
  });
  thread_.join();
}

void Outsider::post(std::function<void()> errand) {
  const std::lock_guard guard(lock_);
  errands_.push_back(std::move(errand));
  changed_.notify_one();
}

void Outsider::serve() {
  std::unique_lock guard(lock_);
  while (!closing_ || !errands_.empty()) {
    changed_.wait(guard, [&] { return !errands_.empty(); });
    const std::function<void()> errand = std::move(errands_.back());
    errands_.pop_back();
    guard.unlock();
    errand();
    guard.lock();
  }
}

}  // namespace harness

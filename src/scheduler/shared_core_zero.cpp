#include "scheduler/shared_core_zero.h"

#include <algorithm>

namespace rondo {

void SharedCoreZero::list(Claimant& claimant, Urgency urgency) {
  if (std::exchange(claimant.urgency_, urgency) != kNoUrgency) return;
  claimant.since_ns_ = platform::now_ns();
  claimant.next_ = nullptr;
  Claimant** link = &first_;
  while (*link != nullptr) link = &(*link)->next_;
  *link = &claimant;
}

void SharedCoreZero::unlist(Claimant& claimant) {
  if (std::exchange(claimant.urgency_, kNoUrgency) == kNoUrgency) return;
  Claimant** link = &first_;
  while (*link != &claimant) link = &(*link)->next_;
  *link = claimant.next_;
}

void SharedCoreZero::grant() {
  Claimant* best = first_;
  if (best != nullptr) {
    const uint64_t now_ns = platform::now_ns();
    if (now_ns - first_->since_ns_ < tuning::kLongestPassOverNs) {
      for (Claimant* other = first_; other != nullptr; other = other->next_) {
        if (other->urgency_ > best->urgency_) best = other;
      }
    }
    unlist(*best);
    granted_ns_.store(now_ns, std::memory_order_relaxed);
  }
  holder_.store(best);
}

void SharedCoreZero::publish() {
  Urgency best = kNoUrgency;
  for (const Claimant* other = first_; other != nullptr; other = other->next_)
    best = std::max(best, other->urgency_);
  if (first_ != nullptr) oldest_claim_ns_.store(first_->since_ns_, std::memory_order_relaxed);
  best_urgency_.store(best);
  if (Claimant* holder = holder_.load()) holder->bell.ring();
}

bool SharedCoreZero::claim(Claimant& claimant, Urgency urgency) {
  const Lock lock(mutex_);
  if (holder_.load() == nullptr) holder_.store(&claimant);
  if (is_held_by(claimant) || claimant.urgency_ == urgency) return is_held_by(claimant);
  list(claimant, urgency);
  publish();
  if (!platform::chip_info(chip_).is_modelled) platform::wake_core(chip_, 0);
  return false;
}

void SharedCoreZero::acquire(Claimant& claimant, Urgency urgency) {
  if (claim(claimant, urgency)) return;
  for (claimant.bell.arm(); !is_held_by(claimant); claimant.bell.arm())
    claimant.bell.sleep(platform::kForever);
  claimant.bell.disarm();
}

bool SharedCoreZero::acquire_within(Claimant& claimant, Urgency urgency, uint64_t patience_ns) {
  if (claim(claimant, urgency)) return true;
  claimant.bell.arm();
  if (!is_held_by(claimant)) claimant.bell.sleep(patience_ns);
  claimant.bell.disarm();
  return is_held_by(claimant);
}

void SharedCoreZero::give_up(Claimant& claimant) {
  const Lock lock(mutex_);
  if (is_held_by(claimant)) {
    grant();
  } else if (claimant.urgency_ == kNoUrgency) {
    return;
  }
  unlist(claimant);
  publish();
}

bool SharedCoreZero::yield(Claimant& holder, Urgency urgency) {
  const Lock lock(mutex_);
  if (first_ == nullptr) return true;
  grant();
  list(holder, urgency);
  publish();
  return false;
}

void SharedCoreZero::hand_over(Claimant& from, Claimant& to) {
  const Lock lock(mutex_);
  if (is_held_by(from)) holder_.store(&to);
}

void SharedCoreZero::set_waiting(Claimant& claimant, bool is_waiting) {
  const Lock lock(mutex_);
  claimant.is_waiting_ = is_waiting;
}

void SharedCoreZero::claim_if_waiting(Claimant& claimant, Urgency urgency) {
  const Lock lock(mutex_);
  if (!claimant.is_waiting_ || is_held_by(claimant)) return;
  list(claimant, std::max(urgency, claimant.urgency_));
  if (holder_.load() == nullptr) grant();
  publish();
  if (is_wanted() && !platform::chip_info(chip_).is_modelled) platform::wake_core(chip_, 0);
}

bool SharedCoreZero::stop_claiming(Claimant& claimant) {
  const Lock lock(mutex_);
  if (claimant.urgency_ != kNoUrgency) {
    unlist(claimant);
    publish();
  }
  return std::exchange(claimant.is_waiting_, false);
}

bool SharedCoreZero::should_yield(Urgency own, uint64_t slice_ns) const {
  const Urgency best = best_urgency_.load();
  if (best == kNoUrgency) return false;
  if (best > own) return true;
  const uint64_t now_ns = platform::now_ns();
  const uint64_t claimed_ns = oldest_claim_ns_.load(std::memory_order_relaxed);
  const uint64_t granted_ns = granted_ns_.load(std::memory_order_relaxed);
  return now_ns >= std::max(claimed_ns, granted_ns) + slice_ns &&
         (best == own || now_ns >= claimed_ns + tuning::kLongestPassOverNs);
}

}  // namespace rondo

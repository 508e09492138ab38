#include "trace/clock.h"

#include <algorithm>

#include "files.h"

namespace rondo::trace {

void Clock::start(const platform::Chip* modelled) {
  static const bool has_counter = read_counter() != 0 && platform::is_counter_steady();
  modelled_ = modelled;
  uses_counter_ = has_counter && modelled == nullptr;
  start_ = read_both();
}

void Clock::stop() {
  stop_ = read_both();
  stop_.ticks = std::max(stop_.ticks, start_.ticks + 1);
  ns_per_tick_ = static_cast<double>(length_ns()) / static_cast<double>(stop_.ticks - start_.ticks);
}

// The closest of a few tries, since an interrupt may come between the two reads.
Clock::Instant Clock::read_both() const {
  Instant best{now(), 0};
  if (!uses_counter_) return {best.ticks, best.ticks};
  Ticks narrowest = UINT64_MAX;
  for (int tries = 0; tries < 3; ++tries) {
    const Ticks before = read_counter();
    const uint64_t ns = platform::now_ns();
    const Ticks width = read_counter() - before;
    if (width < narrowest) best = {before + width / 2, ns};
    narrowest = std::min(narrowest, width);
  }
  return best;
}

Ticks Clock::ticks_at(uint64_t ns) const {
  if (!uses_counter_) return ns;
  const uint64_t elapsed = std::clamp(ns, start_.ns, stop_.ns) - start_.ns;
  if (elapsed == 0) return start_.ticks;
  return start_.ticks + static_cast<Ticks>(static_cast<double>(elapsed) / ns_per_tick_);
}

uint64_t Clock::elapsed_ns(Ticks ticks) const {
  uint64_t elapsed = std::max(ticks, start_.ticks) - start_.ticks;
  if (uses_counter_) elapsed = static_cast<uint64_t>(static_cast<double>(elapsed) * ns_per_tick_);
  return std::min(elapsed, length_ns());
}

}  // namespace rondo::trace

// The choices that a seed makes for the chip. Seed 0 makes none: everything goes in order.
#pragma once

#include <algorithm>

#include "base/checked.h"
#include "base/tuning.h"
#include "sim/random.h"

namespace rondo::sim {

class Adversary {
 public:
  // Whether cheap tasks go inline, in order and in lanes, as onboard. The other seeds keep every
  // task in the scheduler, where the most orders are possible.
  static bool takes_shortcuts(uint64_t seed) { return seed != 0 && seed % 4 == 0; }

  // Every run starts afresh, so that the seed in a message reproduces that run alone.
  void begin_run(uint64_t seed) {
    is_seeded_ = seed != 0;
    stream_ = scramble(seed, 0);
    drawn_ = 0;
    lag_in_64_ = kLags[draw() % 4];
    stall_in_64_ = kStalls[draw() % 4];
    if (!takes_shortcuts(seed)) return;
    paced_block_ns_ = kPacedBlockNs[draw() % std::size(kPacedBlockNs)];
    drag_in_256_ = kDrags[draw() % 4];
    dawdle_in_64_ = kDawdles[draw() % 4];
  }

  [[nodiscard]] bool is_seeded() const { return is_seeded_; }
  uint64_t draw() { return is_seeded_ ? scramble(stream_, drawn_++) : 0; }

  // Whether the cores sit out this submit, so that ready tasks gather and can be taken in any
  // order.
  bool lags() { return draw() % 64 < lag_in_64_; }

  // Whether a block touches memory at the end of its time, and not at the start.
  bool acts_late() { return draw() % 2 != 0; }

  // How long a core is held up before a block of `length_ns`: up to a thousand times that.
  uint64_t stall_ns(uint64_t length_ns) {
    if (draw() % 64 >= stall_in_64_) return 0;
    return saturating_multiply(std::max<uint64_t>(length_ns, 1), uint64_t{1} << draw() % 11);
  }

  // How far a block moves the pacing clock, whatever it costs. 0 unless the seed takes shortcuts.
  [[nodiscard]] uint64_t paced_block_ns() const { return paced_block_ns_; }

  // For how many periods of the stall timer a block seems to drag on besides. Mostly none.
  uint32_t drag_count() {
    return drag_in_256_ != 0 && draw() % 256 < drag_in_256_ ? 1 + static_cast<uint32_t>(draw() % 3)
                                                            : 0;
  }

  // How long each of those periods lasts in virtual time, for a block of `length_ns`.
  uint64_t drag_ns(uint64_t length_ns) {
    return saturating_multiply(length_ns, uint64_t{1} << draw() % 8);
  }

  // Whether this submit lasts until a core next does something, as it would if tasks were cheap.
  bool dawdles() { return dawdle_in_64_ != 0 && draw() % 64 < dawdle_in_64_; }

  // How long a device's stream, or the core's look at the streams, is held up before it acts. Some
  // never are, and others nearly always, so that one runs as far ahead of another as it may.
  uint64_t hold_up_ns(uint32_t actor) {
    if (!is_seeded_ || draw() % 64 >= kLags[scramble(~stream_, actor) % 4]) return 0;
    return uint64_t{1000} << draw() % 11;
  }

 private:
  static constexpr uint32_t kLags[] = {0, 32, 60, 64};
  static constexpr uint32_t kStalls[] = {2, 8, 16, 24};
  static constexpr uint32_t kDawdles[] = {0, 8, 32, 64};
  static constexpr uint32_t kDrags[] = {0, 0, 2, 24};
  // From what stays inline to what is only just short enough for its backlog to be trimmed.
  static constexpr uint64_t kPacedBlockNs[] = {tuning::kCheapTaskNs / 4, tuning::kCheapTaskNs / 2,
                                               tuning::kWorthSharingNs,  tuning::kCostlyTaskNs,
                                               tuning::kLongTaskNs / 2,  tuning::kLongTaskNs};

  bool is_seeded_ = false;
  uint64_t stream_ = 0;
  uint64_t drawn_ = 0;
  uint32_t lag_in_64_ = 0;
  uint32_t stall_in_64_ = 0;
  uint32_t drag_in_256_ = 0;
  uint32_t dawdle_in_64_ = 0;
  uint64_t paced_block_ns_ = 0;
};

}  // namespace rondo::sim

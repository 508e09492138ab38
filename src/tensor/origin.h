// The stamp in rondo_tensor.origin, which tells a live view of the runtime's memory from a stale
// one.
#pragma once

#include <cstdint>

#include "base/build.h"

namespace rondo {

// Bits 63..48 name the worker, bit 47 is set for rondo_malloc memory, and bits 42..0 name the scope
// or block.
//
// A run that is being recorded also stamps its arguments, to tell which views are copied from each.
// One that has no stamp gets one of worker 0. One that has a stamp keeps it, and gets a mark in
// bits 46..43, which an Origin leaves out.
class Origin {
 public:
  static constexpr int kIndexBits = kIsBare ? 11 : 24;
  static constexpr uint32_t kMaxBlocks = kIsBare ? 252 : 1U << kIndexBits;
  // A block's serial counts from 1, in the rest of the 43 bits.
  static constexpr uint32_t kLastBlockSerial = UINT32_MAX >> (kIndexBits - 11);

  static constexpr uint32_t kMarks = 15;

  explicit constexpr Origin(uint64_t bits) : bits_(bits & ~(uint64_t{kMarks} << kMarkShift)) {}

  static constexpr Origin of_argument(uint32_t recording, uint32_t index) {
    return Origin(uint64_t{recording} << 9 | (index + 1));
  }
  static constexpr Origin of_scope(uint16_t worker, uint32_t depth, uint64_t serial) {
    return Origin(uint64_t{worker} << 48 | (serial & 0xFFFFFFFFF) << 7 | depth);
  }
  static constexpr Origin of_block(uint16_t worker, uint32_t index, uint32_t serial) {
    return Origin(uint64_t{worker} << 48 | kBlockBit | uint64_t{serial} << kIndexBits | index);
  }

  [[nodiscard]] constexpr uint64_t bits() const { return bits_; }
  [[nodiscard]] constexpr uint16_t worker() const { return static_cast<uint16_t>(bits_ >> 48); }
  [[nodiscard]] constexpr bool is_block() const { return (bits_ & kBlockBit) != 0; }
  [[nodiscard]] constexpr uint32_t depth() const { return static_cast<uint32_t>(bits_ & 0x7F); }
  // Whether it is one of the `count` scopes that follow the one with that serial number.
  [[nodiscard]] constexpr bool is_among_scopes(uint64_t after, uint64_t count) const {
    return (((bits_ >> 7) - after - 1) & 0xFFFFFFFFF) < count;
  }
  [[nodiscard]] constexpr uint32_t block_index() const {
    return static_cast<uint32_t>(bits_ & ((1U << kIndexBits) - 1));
  }
  // Tells apart the blocks that one worker has had at one index. Never 0 for a block.
  [[nodiscard]] constexpr uint32_t block_stamp() const {
    return static_cast<uint32_t>(bits_ >> kIndexBits);
  }

  [[nodiscard]] constexpr uint32_t argument_index() const {
    return static_cast<uint32_t>(bits_ & 0x1FF) - 1;
  }
  [[nodiscard]] constexpr uint64_t marked(uint32_t number) const {
    return bits_ | uint64_t{number % kMarks + 1} << kMarkShift;
  }

 private:
  static constexpr int kMarkShift = 43;
  static constexpr uint64_t kBlockBit = uint64_t{1} << 47;
  uint64_t bits_;
};

}  // namespace rondo

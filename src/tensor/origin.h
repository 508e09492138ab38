// The stamp in rondo_tensor.origin, which tells a live view of the runtime's memory from a stale
// one.
#pragma once

#include <cstdint>

namespace rondo {

// Bits 63..48 name the worker, bit 47 is set for rondo_malloc memory, and the rest name the scope
// or block. Another worker's stamp is treated as plain memory.
class Origin {
 public:
  static constexpr uint32_t kMaxBlocks = 1U << 24;

  // Of no worker: marks the arguments of a run being recorded, and so all views copied from them.
  static constexpr uint64_t kArgument = 1;

  explicit constexpr Origin(uint64_t bits) : bits_(bits) {}

  static constexpr Origin of_scope(uint16_t worker, uint32_t depth, uint64_t serial) {
    return Origin(uint64_t{worker} << 48 | (serial & 0xFFFFFFFFFF) << 7 | depth);
  }
  static constexpr Origin of_block(uint16_t worker, uint32_t index, uint64_t serial) {
    return Origin(uint64_t{worker} << 48 | kBlockBit | (serial & 0x7FFFFF) << 24 | index);
  }

  [[nodiscard]] constexpr uint64_t bits() const { return bits_; }
  [[nodiscard]] constexpr uint16_t worker() const { return static_cast<uint16_t>(bits_ >> 48); }
  [[nodiscard]] constexpr bool is_block() const { return (bits_ & kBlockBit) != 0; }
  [[nodiscard]] constexpr uint32_t depth() const { return static_cast<uint32_t>(bits_ & 0x7F); }
  [[nodiscard]] constexpr uint32_t block_index() const {
    return static_cast<uint32_t>(bits_ & (kMaxBlocks - 1));
  }

 private:
  static constexpr uint64_t kBlockBit = uint64_t{1} << 47;
  uint64_t bits_;
};

}  // namespace rondo

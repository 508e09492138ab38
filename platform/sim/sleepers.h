// The cores that have nothing to do, as a bitmap for each kind of task that they could take.
#pragma once

#include <bit>

#include "base/array.h"
#include "platform.h"

namespace rondo::sim {

constexpr uint32_t kKindCount = RONDO_CORE_VECTOR + 1;

class Sleepers {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  [[nodiscard]] bool create(const Allocator& allocator, std::span<const platform::CoreInfo> cores) {
    if (!words_.create(allocator, (cores.size() + 63) / 64)) return false;
    for (uint32_t core = 0; core < cores.size(); ++core) {
      for (uint32_t kind = 0; kind < kKindCount; ++kind) {
        if (kind == RONDO_CORE_ANY || cores[core].kind == RONDO_CORE_ANY ||
            kind == cores[core].kind)
          words_[core / 64].serves[kind] |= bit_of(core);
      }
    }
    return true;
  }

  void add(uint32_t core) { words_[core / 64].asleep |= bit_of(core); }
  void remove(uint32_t core) { words_[core / 64].asleep &= ~bit_of(core); }
  [[nodiscard]] bool has(uint32_t core) const {
    return (words_[core / 64].asleep & bit_of(core)) != 0;
  }

  // The first sleeper in [first, end) that serves `kind`, or kNone.
  [[nodiscard]] uint32_t find(uint32_t first, uint32_t end, uint32_t kind) const {
    for (uint32_t from = first; from < end; from = (from / 64 + 1) * 64) {
      const Word& word = words_[from / 64];
      const uint64_t bits = (word.asleep & word.serves[kind]) >> from % 64;
      if (bits == 0) continue;
      const uint32_t core = from + static_cast<uint32_t>(std::countr_zero(bits));
      return core < end ? core : kNone;
    }
    return kNone;
  }

 private:
  struct Word {
    uint64_t asleep;
    uint64_t serves[kKindCount];
  };

  static uint64_t bit_of(uint32_t core) { return uint64_t{1} << core % 64; }

  Array<Word> words_;
};

}  // namespace rondo::sim

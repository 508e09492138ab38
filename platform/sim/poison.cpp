#include "sim/poison.h"

#include "sim/random.h"

namespace rondo::sim {
namespace {

constexpr size_t kWordBytes = 4;

uint8_t poison_at(uintptr_t address, uint64_t salt) {
  const uint64_t word = 0x7FF40000 | (scramble(salt << 32, address / kWordBytes) & 0x3FFFF);
  return static_cast<uint8_t>(word >> 8 * (address % kWordBytes));
}

bool is_poison(Stretch stretch, uint64_t salt) {
  for (size_t at = 0; at < stretch.size(); ++at) {
    if (stretch.data()[at] != poison_at(stretch.begin + at, salt)) return false;
  }
  return true;
}

// Poisoned elements in a row.
struct Streak {
  uintptr_t first = 0;
  size_t bytes = 0;
  size_t varying_bytes = 0;  // The upper half of a word hardly varies, so alone it proves nothing.

  void add(Stretch element) {
    if (bytes == 0) first = element.begin;
    bytes += element.size();
    for (uintptr_t at = element.begin; at < element.end; ++at)
      varying_bytes += size_t{at % kWordBytes < 2};
  }
  [[nodiscard]] bool reaches(size_t length) const { return bytes >= length && varying_bytes >= 2; }
};

}  // namespace

void poison(Stretch stretch, uint64_t salt) {
  for (size_t at = 0; at < stretch.size(); ++at)
    stretch.data()[at] = poison_at(stretch.begin + at, salt);
}

uintptr_t find_poison(const rondo_tensor& view, uint64_t salt) {
  const size_t element_bytes = rondo_dtype_size(view.dtype);
  const size_t proof_bytes = element_bytes >= kWordBytes ? element_bytes : 2 * kWordBytes;
  Streak streak;
  bool is_all_poison = true;
  for_each_stretch(view, [&](Stretch stretch) {
    for (uintptr_t at = stretch.begin; at < stretch.end && !streak.reaches(proof_bytes);
         at += element_bytes) {
      const Stretch element{at, at + element_bytes};
      if (is_poison(element, salt)) {
        streak.add(element);
      } else {
        streak = {};
        is_all_poison = false;
      }
    }
  });
  return streak.reaches(is_all_poison ? kWordBytes : proof_bytes) ? streak.first : 0;
}

}  // namespace rondo::sim

#include "sim/poison.h"

#include "sim/random.h"

namespace rondo::sim {
namespace {

constexpr size_t kWordBytes = 4;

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

Poison::Poison(const void* origin, uint64_t salt)
    : first_word_(reinterpret_cast<uintptr_t>(origin) / kWordBytes), salt_(salt) {}

uint8_t Poison::byte_at(uintptr_t address) const {
  const uint64_t bits = scramble(salt_, address / kWordBytes - first_word_);
  // Never 0x00 or 0xFF: kernels write those most, and a match would blur where their writing ends.
  const auto rare_byte = [](uint32_t random) { return 1 + random % 0xFE; };
  const uint32_t word =
      0x7FF40000 | (bits & 3) << 16 | rare_byte(bits >> 8 & 0xFFFFFF) << 8 | rare_byte(bits >> 32);
  return static_cast<uint8_t>(word >> 8 * (address % kWordBytes));
}

bool Poison::fills(Stretch stretch) const {
  for (size_t at = 0; at < stretch.size(); ++at) {
    if (stretch.data()[at] != byte_at(stretch.begin + at)) return false;
  }
  return true;
}

void Poison::fill(Stretch stretch) const {
  for (size_t at = 0; at < stretch.size(); ++at) stretch.data()[at] = byte_at(stretch.begin + at);
}

uintptr_t Poison::find_in(const rondo_tensor& view) const {
  const size_t element_bytes = rondo_dtype_size(view.dtype);
  const size_t proof_bytes = element_bytes >= kWordBytes ? element_bytes : 2 * kWordBytes;
  Streak streak;
  bool is_all_poison = true;
  for_each_stretch(view, [&](Stretch stretch) {
    for (uintptr_t at = stretch.begin; at < stretch.end && !streak.reaches(proof_bytes);
         at += element_bytes) {
      const Stretch element{at, at + element_bytes};
      if (fills(element)) {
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

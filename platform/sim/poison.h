// A filling for memory that ought to be overwritten. As floats or doubles it is NaNs that no
// arithmetic makes. It varies with a salt and with the distance from an origin, so that a copy of
// it is not it. Addresses play no part: they change from one process to the next.
#pragma once

#include "sim/byte_set.h"

namespace rondo::sim {

class Poison {
 public:
  Poison(const void* origin, uint64_t salt);

  void fill(Stretch stretch) const;

  // The address of the first element that still holds the poison, or 0. Elements of one or two
  // bytes could match by chance, so for them it takes eight bytes in a row, or a whole view of four
  // or more.
  [[nodiscard]] uintptr_t find_in(const rondo_tensor& view) const;

 private:
  [[nodiscard]] uint8_t byte_at(uintptr_t address) const;
  [[nodiscard]] bool fills(Stretch stretch) const;

  uintptr_t first_word_;
  uint64_t salt_;
};

}  // namespace rondo::sim

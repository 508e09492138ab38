// A copy of some memory, to find what a kernel has changed.
#pragma once

#include "sim/byte_set.h"

namespace rondo::sim {

class Snapshot {
 public:
  explicit Snapshot(const Allocator& allocator)
      : bytes(allocator), starts_(allocator), copy_(allocator) {}

  // Copies all of `bytes` that is not `exempt`. False if out of memory.
  [[nodiscard]] bool take(const ByteSet& exempt);

  // Copies anew the part that lies in `view`.
  void update(const rondo_tensor& view);

  // The lowest address that differs from the copy and is not `exempt`, or 0.
  [[nodiscard]] uintptr_t first_change(const ByteSet& exempt) const;

  ByteSet bytes;

 private:
  // `part` lies in `stretch`, which is one of `bytes`.
  [[nodiscard]] uint8_t* copy_of(const Stretch& stretch, Stretch part) const;

  Vector<size_t> starts_;  // Of each stretch in `copy_`.
  Vector<uint8_t> copy_;
};

}  // namespace rondo::sim

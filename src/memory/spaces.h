// A worker's memory spaces, by the number in rondo_tensor.space.
#pragma once

#include "base/array.h"
#include "memory/memory_space.h"

namespace rondo {

class Spaces {
 public:
  explicit Spaces(const Allocator& allocator) : allocator_(allocator), others_(allocator) {}

  // Before the first run. Space 0 is this process, and the others are numbered as they are added.
  void take_process_memory_from(const Allocator& source) { process_memory_ = source; }
  [[nodiscard]] bool add(MemorySpace& space) { return others_.push(&space); }

  [[nodiscard]] uint32_t last() const { return static_cast<uint32_t>(others_.size()); }
  Status check_number(uint32_t space, rondo_error* error) const;
  [[nodiscard]] Allocator allocator(uint32_t space) const {
    return space == 0 ? process_memory_ : others_[space - 1]->allocator();
  }

  // Between valid views in any spaces, which may overlap.
  Status copy(const rondo_tensor& to, const rondo_tensor& from, rondo_error* error) const;

 private:
  Status copy_apart(const rondo_tensor& to, const rondo_tensor& from, rondo_error* error) const;

  Allocator allocator_;
  Allocator process_memory_ = allocator_;
  Vector<MemorySpace*> others_;
};

}  // namespace rondo

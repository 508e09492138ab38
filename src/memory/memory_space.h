// A place where views can lie: this process, a device, or a child. It allocates and copies, and
// knows nothing of tasks or their order.
#pragma once

#include <span>

#include "base/allocator.h"
#include "base/status.h"

namespace rondo {

class MemorySpace {
 public:
  virtual Allocator allocator() = 0;  // Any thread.

  // Whether this process can load and store at its addresses.
  [[nodiscard]] virtual bool is_addressable() const = 0;

  // For a space that is not, when either view is in it. They have one shape and dtype and share no
  // byte, and the copy is over on return.
  virtual Status copy(const rondo_tensor& to, const rondo_tensor& from, rondo_error* error) = 0;

 protected:
  ~MemorySpace() = default;
};

}  // namespace rondo

// A plain C function as a kernel: its signature is parsed and prepared once, and a call then
// allocates nothing.
#pragma once

#include <rondo/callable.h>

#include "base/array.h"
#include "callable/signature.h"

namespace rondo {

class ForeignKernel {
 public:
  // `desc` has a foreign_fn and a signature.
  Status prepare(const Allocator& allocator, const rondo_kernel_desc& desc, rondo_error* error);

  // The kernel to launch, with the ForeignKernel as its user data.
  static int32_t trampoline(const rondo_kernel_call* call);

 private:
  void (*function_)() = nullptr;
  Array<std::byte> prepared_;
  Array<char> text_;
  Signature signature_{};
};

}  // namespace rondo

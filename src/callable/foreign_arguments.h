// Turning a task's tensors and scalars into a foreign function's arguments.
#pragma once

#include <rondo/kernel.h>

#include "callable/signature.h"

namespace rondo {

// Room for one call's arguments, on the caller's stack.
struct ForeignArguments {
  void* addresses[kMaxForeignParameters];  // Of each value, as libffi wants them.
  Number values[kMaxForeignParameters];
  void* references[kMaxForeignParameters];  // What a `T&` passes.
};

// RONDO_INVALID_ARGUMENT quotes the parameter from `text`, the signature as it was written.
Status gather_arguments(const Signature& signature, const char* text, const rondo_kernel_call& call,
                        ForeignArguments& out, rondo_error* error);

}  // namespace rondo

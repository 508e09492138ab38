#include "callable/foreign_kernel.h"

#include "callable/foreign_arguments.h"
#include "callable/foreign_ffi.h"
#include "scheduler/active_call.h"

namespace rondo {

Status ForeignKernel::prepare(const Allocator& allocator, const rondo_kernel_desc& desc,
                              rondo_error* error) {
  size_t length = 0;
  while (length <= kMaxSignatureBytes && desc.signature[length] != '\0') ++length;
  RONDO_TRY(parse_signature({desc.signature, length}, signature_, error));
  for (const Parameter& parameter : signature_.parameters()) {
    if (parameter.source != Source::kScratch || desc.scratch_bytes != 0) continue;
    return fail(error, RONDO_INVALID_ARGUMENT,
                "signature, column %d: it passes scratch, but scratch_bytes is 0",
                parameter.begin + 1);
  }
  if (!copy_text(allocator, desc.signature, text_)) {
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a signature");
  }
  function_ = desc.foreign_fn;
  return prepare_ffi(allocator, signature_, prepared_, error);
}

int32_t ForeignKernel::trampoline(const rondo_kernel_call* call) {
  const auto& self = *static_cast<const ForeignKernel*>(call->user_data);
  ForeignArguments arguments;
  rondo_error error;
  const Status status =
      gather_arguments(self.signature_, self.text_.data(), *call, arguments, &error);
  if (status != RONDO_OK) return refuse_call(call, status, error.message);
  const int32_t code = call_ffi(self.prepared_, self.function_, arguments.addresses);
  return self.signature_.result == ResultKind::kStatus ? code : 0;
}

}  // namespace rondo

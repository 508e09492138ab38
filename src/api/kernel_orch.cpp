#include "nested/nested_domain.h"

using namespace rondo;

rondo_status rondo_kernel_orch(const rondo_kernel_call* call, rondo_orch** out) {
  if (out != nullptr) *out = nullptr;
  if (call == nullptr || out == nullptr) return RONDO_INVALID_ARGUMENT;
  ActiveCall& active = ActiveCall::of(call);
  if (active.task == nullptr) return RONDO_INVALID_STATE;  // A stream function has no slot.
  if (kNests) *out = NestedDomain::handle_of(active);
  if (*out != nullptr) return RONDO_OK;
  rondo_error error;
  fail(&error, kNests ? RONDO_OUT_OF_MEMORY : RONDO_UNSUPPORTED,
       "rondo_kernel_orch in kernel '%.100s': %s", active.kernel->name,
       kNests ? "out of memory" : "RONDO_BARE_FEATURES lacks nesting");
  error.task = call->task;
  return active.run().fail(error);
}

rondo_status rondo_kernel_wait(const rondo_kernel_call* call) {
  if (call == nullptr) return RONDO_INVALID_ARGUMENT;
  const ActiveCall& active = ActiveCall::of(call);
  if (!kNests || active.domain == nullptr) return active.run().status();
  return static_cast<NestedDomain*>(active.domain)->wait_for_all();
}

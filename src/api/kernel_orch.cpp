#include "nested/nested_domain.h"

using namespace rondo;

rondo_status rondo_kernel_orch(const rondo_kernel_call* call, rondo_orch** out) {
  if (out != nullptr) *out = nullptr;
  if (call == nullptr || out == nullptr) return RONDO_INVALID_ARGUMENT;
  ActiveCall& active = ActiveCall::of(call);
  if (active.task == nullptr) return RONDO_INVALID_STATE;  // A stream function has no slot.
  *out = NestedDomain::handle_of(active);
  if (*out != nullptr) return RONDO_OK;
  rondo_error error;
  fail(&error, RONDO_OUT_OF_MEMORY, "rondo_kernel_orch in kernel '%.100s': out of memory",
       active.kernel->name);
  error.task = call->task;
  return active.run().fail(error);
}

rondo_status rondo_kernel_wait(const rondo_kernel_call* call) {
  if (call == nullptr) return RONDO_INVALID_ARGUMENT;
  const ActiveCall& active = ActiveCall::of(call);
  if (active.domain == nullptr) return active.run().status();
  return static_cast<NestedDomain*>(active.domain)->wait_for_all();
}

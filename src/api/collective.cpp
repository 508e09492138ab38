#include "api/handles.h"
#include "base/build.h"
#include "collective/submit.h"

using namespace rondo;

rondo_status rondo_submit_collective(rondo_orch* orch, const rondo_collective* collective) {
  if (orch == nullptr) return RONDO_INVALID_ARGUMENT;
  RONDO_TRY(visit(orch, [](auto& to) { return to.enter(); }));
  rondo_error error{};
  if (KernelOrch* of_kernel = reinterpret_cast<OrchHandle*>(orch)->of_kernel) {
    fail(&error, RONDO_UNSUPPORTED, "only the orchestration can submit a collective");
    return of_kernel->refuse(error, "rondo_submit_collective");
  }
  Orchestrator& orchestrator = *unwrap(orch);
  const Status status = kIsMinimal
                            ? fail(&error, RONDO_UNSUPPORTED, "this build has no collectives")
                            : submit_collective(orchestrator, collective, &error);
  return error.status == RONDO_OK ? status : orchestrator.refuse(error, "rondo_submit_collective");
}

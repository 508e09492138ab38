#include "api/handles.h"
#include "base/build.h"
#include "collective/submit.h"

using namespace rondo;

rondo_status rondo_submit_collective(rondo_orch* orch, const rondo_collective* collective) {
  if (orch == nullptr) return RONDO_INVALID_ARGUMENT;
  Orchestrator& orchestrator = *unwrap(orch);
  RONDO_TRY(orchestrator.enter());
  rondo_error error{};
  const Status status = kIsMinimal
                            ? fail(&error, RONDO_UNSUPPORTED, "this build has no collectives")
                            : submit_collective(orchestrator, collective, &error);
  return error.status == RONDO_OK ? status : orchestrator.refuse(error, "rondo_submit_collective");
}

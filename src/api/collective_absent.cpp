// Stands in for api/collective.cpp.
#include "api/handles.h"

using namespace rondo;

rondo_status rondo_submit_collective(rondo_orch* orch, const rondo_collective* /*collective*/) {
  if (orch == nullptr) return RONDO_INVALID_ARGUMENT;
  RONDO_TRY(unwrap(orch)->enter());
  rondo_error error;
  fail(&error, RONDO_UNSUPPORTED, "this build has no collectives");
  return unwrap(orch)->refuse(error, "rondo_submit_collective");
}

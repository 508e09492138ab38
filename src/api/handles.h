// What the opaque handles of the C surface really are.
#pragma once

#include "worker/worker.h"

namespace rondo {

inline Worker* unwrap(rondo_worker* worker) { return reinterpret_cast<Worker*>(worker); }
inline const Worker* unwrap(const rondo_worker* worker) {
  return reinterpret_cast<const Worker*>(worker);
}
inline BoundCallable* unwrap(rondo_callable* callable) {
  return reinterpret_cast<BoundCallable*>(callable);
}
inline const BoundCallable* unwrap(const rondo_callable* callable) {
  return reinterpret_cast<const BoundCallable*>(callable);
}
inline RunRecord* unwrap(rondo_run* run) { return reinterpret_cast<RunRecord*>(run); }
// The orchestrator of the run, also for a kernel's handle.
inline Orchestrator* unwrap(const rondo_orch* orch) {
  return reinterpret_cast<const OrchHandle*>(orch)->of_run;
}

// Calls `call` with the Orchestrator or the KernelOrch that `orch` is.
template <class Call>
Status visit(rondo_orch* orch, Call call) {
  if (orch == nullptr) return RONDO_INVALID_ARGUMENT;
  const auto& handle = *reinterpret_cast<OrchHandle*>(orch);
  if (kNests && handle.of_kernel != nullptr) [[unlikely]]
    return call(*handle.of_kernel);
  return call(*handle.of_run);
}

inline Status refuse_null(const char* name, rondo_error* error) {
  return fail(error, RONDO_INVALID_ARGUMENT, "%s is null", name);
}

// Gives `*out` what `make` made, or null.
template <class Object, class Handle, class Make>
Status make_handle(Handle** out, rondo_error* error, Make make) {
  if (out == nullptr) return refuse_null("out", error);
  Object* made = nullptr;
  const Status status = make(made);
  *out = reinterpret_cast<Handle*>(made);
  return status;
}

}  // namespace rondo

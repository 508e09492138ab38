// Stands in for trace/tracer.cpp. The engine refuses diagnostics before any run begins.
#include "trace/tracer.h"

namespace rondo::trace {

Tracer::~Tracer() = default;

Status Tracer::configure(uint32_t /*level*/, rondo_error* /*error*/) { return RONDO_OK; }

Status Tracer::begin_run(const Callable& /*callable*/, std::span<Kernel> /*kernels*/,
                         const rondo_call_config& /*config*/, const Interrupts& /*interrupts*/,
                         uint64_t /*began_ns*/, rondo_error* /*error*/) {
  return RONDO_UNSUPPORTED;
}

void Tracer::note_replay(const Recording& /*recording*/) {}

void Tracer::end_run(const rondo_run_stats& /*stats*/, rondo_error& /*outcome*/) {}

Status Tracer::note_prewarm(const Callable& /*callable*/, uint32_t /*bits*/, uint64_t /*began_ns*/,
                            Status status, rondo_error* /*error*/) const {
  return status;
}

}  // namespace rondo::trace

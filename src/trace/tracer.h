// A worker's diagnostics. A Recorder takes notes while a run lasts, and everything else, from the
// edges to the files, is worked out from them afterwards. Methods are for the thread that has the
// turn, unless they are const.
#pragma once

#include "callable/callable.h"

namespace rondo::trace {

class Tracer {
 public:
  Tracer(Scheduler& scheduler, const Orchestrator& orchestrator)
      : scheduler_(scheduler), orchestrator_(orchestrator) {}
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();  // NOLINT(performance-trivially-destructible): only the stand-in is trivial.

  // Fixes the first word of the spans, and reads RONDO_TRACE and its companions.
  Status configure(uint32_t level, rondo_error* error);
  [[nodiscard]] uint32_t bits_from_environment() const { return bits_from_environment_; }

  // Around a run with diagnostics; end_run() follows only a begin_run() that succeeded. `outcome`
  // is the run's, and gains any failure to write them.
  Status begin_run(const Callable& callable, std::span<Kernel> kernels,
                   const rondo_call_config& config, const Interrupts& interrupts, uint64_t began_ns,
                   rondo_error* error);
  void note_replay(const Recording& recording);
  void end_run(const rondo_run_stats& stats, rondo_error& outcome);

  // After a prewarm with diagnostics. Returns `status`, or a failure to log it.
  Status note_prewarm(const Callable& callable, uint32_t bits, uint64_t began_ns, Status status,
                      rondo_error* error) const;

 private:
  struct State;

  Scheduler& scheduler_;
  const Orchestrator& orchestrator_;
  uint32_t level_ = RONDO_LEVEL_CHIP;
  uint32_t bits_from_environment_ = 0;
  State* state_ = nullptr;  // Made when it is first needed, and not by the worker's allocator.
};

}  // namespace rondo::trace

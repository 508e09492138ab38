// All that one run in progress needs: a scheduler, rings, an orchestrator and diagnostics. A worker
// has one for the runs that take turns, and makes more as runs overlap. It keeps them from run to
// run, so that a warm run allocates nothing. Methods are for the thread that carries the run out,
// unless they say otherwise.
#pragma once

#include <optional>

#include "callable/callable.h"
#include "device/chip_devices.h"
#include "scheduler/modelled_cores.h"
#include "scheduler/shared_run.h"
#include "trace/tracer.h"

namespace rondo {

// A run whose config has been read and checked.
struct RunRequest {
  rondo_args args;
  rondo_call_config config;  // With `runtime_env` resolved.
  Interrupts interrupts;
  uint64_t began_ns;                        // 0 if nobody wants the times.
  std::optional<platform::Caller> starter;  // Of an asynchronous run.
};

class RunSlot {
 public:
  // `index` is 0 for the slot of the runs that take turns.
  RunSlot(const Allocator& allocator, const Spaces& spaces, BlockTable& blocks, uint32_t index);

  // ---- Making it, in this order ----

  Status create(platform::Chip& chip, uint32_t queue_capacity, bool runs_inline,
                rondo_error* error);
  Status attach(Children* children, Devices* devices, rondo_error* error);
  platform::CoreProgram program();

  // ---- Runs ----

  Status prewarm(const rondo_call_config& config, rondo_error* error) {
    return run_.size_rings(config.runtime_env, allocator_, spaces_.allocator(0), error);
  }
  void give_back_memory();  // Any thread, between runs.

  // Where the thread of the next run is, if it is inside another.
  void set_outer(SharedRun::Place outer, bool is_nested) {
    outer_ = outer;
    run_.state.is_nested = is_nested;
  }
  // `kernels` are the callable's, or a copy of them for this slot. Fills all of `stats` but
  // `resolved` and `host_wall_ns`.
  Status run(Callable& callable, std::span<Kernel> kernels, const RunRequest& request,
             rondo_run_stats* stats, rondo_error* error);

  // ---- For any thread ----

  [[nodiscard]] uint32_t index() const { return index_; }
  Scheduler& scheduler() { return scheduler_; }
  Orchestrator& orchestrator() { return orchestrator_; }
  [[nodiscard]] const Orchestrator& orchestrator() const { return orchestrator_; }
  Run& run() { return run_; }
  trace::Tracer& tracer() { return tracer_; }
  [[nodiscard]] const trace::Tracer& tracer() const { return tracer_; }

  // Since when a deferral has been open and none has ended, as far as those who asked have seen,
  // and since when no core has worked on the run either; or kForever. Under the worker's lock.
  struct Stall {
    uint64_t deferred_ns = platform::kForever;
    uint64_t idle_ns = platform::kForever;
  };
  Stall look_for_stall(uint64_t now_ns);

 private:
  [[nodiscard]] Children* children() const { return orchestrator_.children(); }
  [[nodiscard]] Devices* devices() const { return unless_minimal(devices_); }

  Status run_traced(Callable& callable, std::span<Kernel> kernels, const RunRequest& request,
                    rondo_run_stats* stats, rondo_error* error);
  Status carry_out(Callable& callable, std::span<Kernel> kernels, const RunRequest& request,
                   RecordingLease& lease, rondo_run_stats* stats, rondo_error* error);
  void run_graph(Callable& callable, std::span<Kernel> kernels, const RunRequest& request,
                 RecordingLease& lease, rondo_run_stats* stats);

  const Allocator& allocator_;
  const Spaces& spaces_;
  BlockTable& blocks_;
  Devices* devices_ = nullptr;
  uint32_t index_;
  uint32_t deferrals_ended_ = 0;
  Stall stall_;
  SharedRun::Place outer_;
  Scheduler scheduler_;
  ModelledCores modelled_cores_{scheduler_};
  Replayer replayer_{scheduler_};
  Run run_;
  Orchestrator orchestrator_{run_, scheduler_, spaces_, blocks_};
  trace::Tracer tracer_{scheduler_, orchestrator_};
};

}  // namespace rondo

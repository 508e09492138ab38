// All that belongs to one run: its status, its rings, and the domain of its orchestration. A worker
// keeps it from one run to the next, so that a warm run allocates nothing.
#pragma once

#include "orchestrator/children.h"
#include "orchestrator/domain.h"
#include "ring/private_memory.h"

namespace rondo {

class Run {
 public:
  // Each `slot` of a worker numbers its scopes from somewhere else.
  Run(Scheduler& scheduler, const BlockTable& blocks, uint32_t slot = 0)
      : root(scheduler, state, rings_, blocks.worker_tag(),
             blocks.first_serial() + uint64_t{slot} * 0x9E3779B97) {}

  // Tables come from `allocator`, and heaps from `heap_source`.
  Status size_rings(const rondo_runtime_env& sizes, const Allocator& allocator,
                    const Allocator& heap_source, rondo_error* error);
  void give_back_rings();
  // `full_laps` is as for Heap::begin_run().
  void empty_rings(bool full_laps);
  [[nodiscard]] Rings rings() const { return rings_; }
  [[nodiscard]] rondo_runtime_env peaks() const;
  [[nodiscard]] RunObserver* observer() const { return RunObserver::of(state); }

  // What a modelled chip must know of the run.
  [[nodiscard]] platform::ModelledRun describe(const rondo_args& args) const;

  alignas(kCacheLine) RunState state;
  Membership membership;
  PrivateMemory private_memory;

 private:
  alignas(kCacheLine) Ring rings_[RONDO_RING_COUNT];
  rondo_runtime_env sizes_{};

 public:
  Domain root;
};

}  // namespace rondo

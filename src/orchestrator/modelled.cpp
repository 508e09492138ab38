// What the orchestrator tells a modelled chip.
#include "orchestrator/orchestrator.h"

namespace rondo {

void Orchestrator::begin_modelled_run(const rondo_args& args) {
  platform::ModelledRun run{};
  run.overlap = [](const rondo_tensor& a, const rondo_tensor& b) {
    return overlaps(footprint_of(a), footprint_of(b));
  };
  run.args = args;
  for (int ring = 0; ring < RONDO_RING_COUNT; ++ring)
    run.heaps[ring] = rings_[ring].heap.reservation();
  scheduler_.begin_modelled_run(run);
}

void Orchestrator::note_submit(const Submission& submission) {
  uint64_t outer_manual = 0;
  for (uint32_t depth = 1; depth <= depth_ && outer_manual == 0; ++depth)
    outer_manual = scopes_[depth].manual;
  platform::note_submit(scheduler_.chip(), {submission.members, last_id_,
                                            submission.kernels[submission.members[0].kernel].name,
                                            scopes_[depth_].manual, outer_manual});
}

}  // namespace rondo

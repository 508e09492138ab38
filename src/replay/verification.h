// Checks that a recording still stands for its orchestration.
//
// The orchestration is called, but none of its tasks is let run. So whatever changes in memory
// meanwhile was stored by the orchestration itself, and would be missing in a replay. Its calls are
// logged, and compared with the recorded ones.
#pragma once

#include "orchestrator/orchestrator.h"
#include "replay/recording.h"

namespace rondo {

// Fails the run if there is a difference. The recording's views have been moved to this run.
void verify_recording(const Recording& recording, const Program& program, const rondo_args& args,
                      Orchestrator& orchestrator, const Allocator& allocator);

}  // namespace rondo

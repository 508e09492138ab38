// Running a scene under many of the simulator's schedules.
#pragma once

#include "cli/scene_data.h"
#include "cli/worker_options.h"

namespace rondo::cli {

// Throws at the first seed that fails, or whose results differ from the expected files or from the
// first seed's. `data` is left with those results. A worker has accepted `options`.
void sweep_seeds(uint32_t seed_count, const Scene& scene, rondo_worker_options options,
                 SceneData& data);

}  // namespace rondo::cli

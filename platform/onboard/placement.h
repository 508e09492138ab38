// Which processor and cube each core gets. The pinned chips of a process avoid each other.
#pragma once

#include "onboard/chip.h"
#include "onboard/topology.h"

namespace rondo::platform {

// Fills in the chip's cores and `info`. Cores beyond the processors share them evenly.
void place_cores(Chip& chip, Vector<Processor>& processors, const rondo_worker_options& options);

// Offers a pinned chip's processors to those that are made later.
void vacate_processors(const Chip& chip);

}  // namespace rondo::platform

// The worker's options for its threads, and the variable that stands in for one.
#pragma once

#include <rondo/worker.h>

#include "base/status.h"

namespace rondo {

// Checks them, and takes a `core_count` of 0 from RONDO_CORES.
Status resolve_thread_options(rondo_worker_options& options, rondo_error* error);

}  // namespace rondo

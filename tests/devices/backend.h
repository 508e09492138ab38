// What the device tests need of the devices under them. Each kind of device links its own.
#pragma once

#include <rondo/rondo.h>

#include <string>

#include "devices/mix.h"

namespace backend {

// Whether a replay launches graphs.
extern const bool kHasGraphs;

// Completes the options of a worker, whose `device_count` is set. `seed` may choose a schedule, and
// `text` lasts until the worker has been made.
void configure(rondo_worker_options& options, uint64_t seed, std::string& text);

// Has the device do the work, in the order of the call's stream.
int32_t enqueue(const rondo_kernel_call* call, const mix_work& work);

}  // namespace backend

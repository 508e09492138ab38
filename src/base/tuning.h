// The engine's tuning constants. None changes a result: each trades one cost against another, and
// says which. Limits that users can see are in the public headers.
#pragma once

#include <cstdint>

namespace rondo::tuning {

// ---- Cores ----

// A task longer than this is timed at every call, and the next one's data is fetched ahead. Lower
// spends more on the clock and on prefetches; higher notices later that tasks have grown.
constexpr uint32_t kLongTaskNs = 4000;

}  // namespace rondo::tuning

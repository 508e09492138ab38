// Whether one view has every byte of another.
#pragma once

#include <algorithm>

#include "tensor/overlap.h"

namespace rondo {

// Never a false "yes". It is exact where `outer` is contiguous, and where `inner` is a box or a
// stepped slice of it. Neither is empty.
inline bool covers(const Footprint& outer, const Footprint& inner) {
  if (inner.begin < outer.begin || inner.end > outer.end) return false;
  if (outer.step_count == 0) return true;
  // Each distance within `inner` is written in the steps of `outer`, which must never run out.
  int64_t steps_left[RONDO_MAX_DIMS];
  for (uint32_t d = 0; d < outer.step_count; ++d) steps_left[d] = outer.steps[d].last;
  int64_t run_left = outer.run - inner.run;
  const auto walk = [&](int64_t bytes, int64_t times) {
    for (uint32_t d = outer.step_count; d-- > 0;) {
      const int64_t taken = std::min(bytes / outer.steps[d].bytes, steps_left[d] / times);
      steps_left[d] -= taken * times;
      bytes -= taken * outer.steps[d].bytes;
    }
    run_left -= bytes * times;
  };
  walk(static_cast<int64_t>(inner.begin - outer.begin), 1);
  for (uint32_t d = inner.step_count; d-- > 0;) walk(inner.steps[d].bytes, inner.steps[d].last);
  return run_left >= 0;
}

}  // namespace rondo

// A chip's accelerators, as its engine sees them: an executor, a memory space each, and the
// placement that joins tasks to both.
#pragma once

#include "memory/spaces.h"
#include "parts.h"
#include "replay/graph_placement.h"

namespace rondo {

class Devices {
 public:
  // Adds their spaces. Before the cores start.
  virtual Status start(const rondo_worker_options& options, Spaces& spaces, rondo_error* error) = 0;
  virtual void destroy() = 0;  // Once all their memory has come back.

  virtual Executor& executor() = 0;
  virtual Placement& placement() = 0;
  virtual GraphPlacement& graph_placement() = 0;

  // Refuses a view whose address is not in the device that its space names.
  virtual Status check_address(const rondo_tensor& view, rondo_error* error) = 0;
  // The work of runs that have yet to begin follows what `stream` holds now. Any thread.
  virtual Status follow(void* stream, rondo_error* error) = 0;
  virtual void add_work(rondo_run_stats& stats) const = 0;  // Of the run that has just ended.
  // Between runs: gives the device back what is kept for copies of views.
  virtual void release_buffers(uint32_t space) = 0;

 protected:
  ~Devices() = default;
};

// For a build that has the part.
Status create_devices(const Allocator& allocator, Scheduler& scheduler, Devices*& out,
                      rondo_error* error);
Status describe_device(uint32_t ordinal, rondo_device_info& out, rondo_error* error);

// The caller starts and destroys `out`.
inline Status make_devices(const Allocator& allocator, Scheduler& scheduler, Devices*& out,
                           rondo_error* error) {
  if (platform::kHasDevices) return create_devices(allocator, scheduler, out, error);
  fail(error, RONDO_UNSUPPORTED, "device_count is set, but this build drives no devices");
  return RONDO_UNSUPPORTED;  // A constant, so that the compiler drops what the caller does next.
}

}  // namespace rondo

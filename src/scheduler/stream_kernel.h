// The side of a kernel that runs on devices, and what has been learnt about it.
#pragma once

#include <rondo/kernel.h>

#include <atomic>

namespace rondo {

struct StreamKernel {
  rondo_kernel_fn fn;
  void* user_data;
  char* scratch;  // Its own, or null. Calls of stream functions never overlap.
  bool runs_on_cores_too;

  // Relaxed: whichever thread issues or collects work writes them, and they only guide choices.
  std::atomic<bool> can_be_captured;
  std::atomic<uint32_t> device_ns;     // A running mean; 0 until it has been timed.
  std::atomic<uint64_t> device_bytes;  // The same of those tasks' views.
  uint32_t until_timed;                // For the thread that issues.

  // For the submitter, as it chooses between cores and devices.
  uint64_t core_bytes;  // A running mean of the views of its tasks on cores.
  uint64_t forgone_ns;  // What it has lost by staying with its data, since that last moved.
  bool is_tried_on_core;
};

}  // namespace rondo

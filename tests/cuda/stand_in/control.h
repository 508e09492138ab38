// What the stand-in for libcuda.so.1 offers beyond CUDA's own calls.
//
// It runs nothing until the host asks whether it has finished, or waits for it. Device addresses
// fault on the host, and new memory is poisoned. A call that cuda.h forbids ends the process.
#pragma once

#include <cstddef>
#include <cstdint>

namespace stand_in {

enum class Order {
  kSeeded,       // Now one of these two, now the other.
  kOnlyNeeded,   // Only what the host has asked about, and what that waits for.
  kNewestFirst,  // Whatever was given last, as far as waits allow.
};

struct Settings {
  Order order = Order::kSeeded;
  bool holds_all = false;         // Nothing runs.
  bool holds_kernels = false;     // Only copies run.
  bool tolerates_misuse = false;  // A forbidden call only returns its error.
  uint64_t memory_bytes = uint64_t{256} << 20;
  int max_pitch = INT32_MAX;

  // Each of these counts from 1, and from the call of configure().
  uint64_t dropped_wait = 0;  // Those that no other implies are counted, during `holds_all`.
  uint64_t dropped_copy = 0;  // Host functions are counted too.
  uint64_t failing_call = 0;
  const char* failing_symbol = nullptr;  // If set, only its calls are counted.
  int failure = 0;
};

struct Counts {
  // Since configure().
  uint64_t calls, waits, copies, copied_bytes, kernels_run, copies_run, injected_failures;
  uint64_t pageable_copies;  // Which a real driver does not keep in stream order.
  // Streams, events, blocks of memory, graphs and references to contexts that exist now.
  uint64_t objects;
};

// A kernel takes one parameter, and is called once for the whole grid.
using Kernel = void (*)(const void* parameter);

struct Control {
  void (*configure)(const Settings& settings);  // Also zeroes the counts.
  void (*hold)(bool all, bool kernels);
  Counts (*counts)();
  uint64_t (*calls_of)(const char* symbol);
  void (*clear_faults)();  // As if the process had been started again.

  void (*define_kernel)(const char* name, Kernel kernel, size_t parameter_bytes);
  // For libraries: what cuLaunchKernel does.
  int (*launch)(void* stream, Kernel kernel, const void* parameter, size_t parameter_bytes);
  // In a kernel: where these device bytes are kept. If they are not its device's, the kernel ends
  // there with CUDA_ERROR_ILLEGAL_ADDRESS.
  void* (*reach)(const void* address, size_t bytes);
};

}  // namespace stand_in

extern "C" [[gnu::visibility("default")]] const stand_in::Control rondo_stand_in;

// The settings of a modelled chip: RONDO_SIM_OPTIONS, and over it `platform_options`, key by key.
#pragma once

#include "base/array.h"
#include "base/status.h"

namespace rondo::sim {

// Costs by kernel name.
class CostTable {
 public:
  explicit CostTable(const Allocator& allocator) : names_(allocator), entries_(allocator) {}

  [[nodiscard]] bool set(const char* name, uint64_t cost_ns);
  [[nodiscard]] uint64_t find(const char* name, uint64_t absent) const;

 private:
  struct Entry {
    size_t name;  // An offset into `names_`.
    uint64_t cost_ns;
  };

  [[nodiscard]] Entry* position_of(const char* name) const;

  Vector<char> names_;
  Vector<Entry> entries_;  // Sorted by name.
};

struct Options {
  explicit Options(const Allocator& allocator) : costs(allocator), device_costs(allocator) {}

  Status read(const rondo_worker_options& worker, const Allocator& allocator, rondo_error* error);

  uint32_t core_count = 0;
  uint32_t cubes = 24;
  // Both are 0 where every core serves every kind.
  uint32_t matrix_cores_per_cube = 1;
  uint32_t vector_cores_per_cube = 2;

  CostTable costs;
  uint64_t default_cost_ns = 1000;
  // As `tests/sim/figures/run costs` measured them on two EPYC cores, to one figure.
  uint64_t submit_ns = 300;
  uint64_t dispatch_ns = 150;
  bool measured_costs = false;
  uint64_t seed = 0;
  bool check = false;

  uint64_t device_capacity = uint64_t{1} << 30;  // Bytes, of each device.
  CostTable device_costs;
  uint64_t device_speedup = 10;  // Over a core, for a kernel that runs on both.
  uint64_t device_launch_ns = 2000;
  uint64_t device_copy_ns = 2000;
  uint64_t device_bytes_per_us = 25'000;
};

}  // namespace rondo::sim

#include "sim/options.h"

#include <cinttypes>

#include "base/json.h"
#include "platform.h"

namespace rondo::sim {
namespace {

constexpr uint64_t kVersion = 1;

// Which keys of the chip's shape a text has.
struct ShapeKeys {
  bool cubes = false;
  bool kinds = false;
};

template <class T>
Status read_member(const json::Value& object, const char* key, T& out, rondo_error* error) {
  const json::Value* value = object.find(key);
  return value == nullptr ? RONDO_OK : json::read(*value, out, error);
}

Status read_costs(const json::Value& costs, CostTable& out, rondo_error* error) {
  RONDO_TRY(json::expect(costs, json::Kind::kObject, error));
  for (const json::Value& entry : costs.items()) {
    uint64_t cost_ns = 0;
    RONDO_TRY(json::read(entry, cost_ns, error));
    if (!out.set(entry.key, cost_ns))
      return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the simulator's costs");
  }
  return RONDO_OK;
}

Status read_divisor(const json::Value& object, const char* key, uint64_t& out, rondo_error* error) {
  RONDO_TRY(read_member(object, key, out, error));
  return out != 0 ? RONDO_OK : json::refuse(*object.find(key), error, "%s must be at least 1", key);
}

Status read_device_keys(const json::Value& root, Options& out, rondo_error* error) {
  RONDO_TRY(read_member(root, "device_capacity", out.device_capacity, error));
  RONDO_TRY(read_member(root, "device_launch_ns", out.device_launch_ns, error));
  RONDO_TRY(read_member(root, "device_copy_ns", out.device_copy_ns, error));
  RONDO_TRY(read_divisor(root, "device_speedup", out.device_speedup, error));
  RONDO_TRY(read_divisor(root, "device_bytes_per_us", out.device_bytes_per_us, error));
  const json::Value* costs = root.find("device_costs");
  return costs == nullptr ? RONDO_OK : read_costs(*costs, out.device_costs, error);
}

Status read_text(const char* text, const char* name, const Allocator& allocator, Options& out,
                 ShapeKeys& shape, rondo_error* error) {
  if (text == nullptr || text[std::strspn(text, " \t\r\n")] == '\0') return RONDO_OK;
  json::Document document;
  RONDO_TRY(document.parse(allocator, text, name, error));
  const json::Value& root = document.root();
  RONDO_TRY(json::check_version(root, kVersion, error));
  RONDO_TRY(
      json::check_object(root,
                         {"version", "cubes", "matrix_cores_per_cube", "vector_cores_per_cube",
                          "costs", "default_cost_ns", "submit_ns", "dispatch_ns", "measured_costs",
                          "seed", "check", "device_capacity", "device_costs", "device_speedup",
                          "device_launch_ns", "device_copy_ns", "device_bytes_per_us"},
                         error));
  RONDO_TRY(read_member(root, "cubes", out.cubes, error));
  RONDO_TRY(read_member(root, "matrix_cores_per_cube", out.matrix_cores_per_cube, error));
  RONDO_TRY(read_member(root, "vector_cores_per_cube", out.vector_cores_per_cube, error));
  RONDO_TRY(read_member(root, "default_cost_ns", out.default_cost_ns, error));
  RONDO_TRY(read_member(root, "submit_ns", out.submit_ns, error));
  RONDO_TRY(read_member(root, "dispatch_ns", out.dispatch_ns, error));
  RONDO_TRY(read_member(root, "measured_costs", out.measured_costs, error));
  RONDO_TRY(read_member(root, "seed", out.seed, error));
  RONDO_TRY(read_member(root, "check", out.check, error));
  if (const json::Value* costs = root.find("costs"))
    RONDO_TRY(read_costs(*costs, out.costs, error));
  RONDO_TRY(read_device_keys(root, out, error));
  const json::Value* cubes = root.find("cubes");
  if (cubes != nullptr && out.cubes == 0)
    return json::refuse(*cubes, error, "cubes must be at least 1");
  shape = {cubes != nullptr, root.find("matrix_cores_per_cube") != nullptr ||
                                 root.find("vector_cores_per_cube") != nullptr};
  return RONDO_OK;
}

// The program's own counts outrank the environment's, and must agree with its `platform_options`.
Status settle_shape(const rondo_worker_options& worker, ShapeKeys given, Options& out,
                    rondo_error* error) {
  if (worker.cube_count != 0) {
    if (given.cubes && out.cubes != worker.cube_count) {
      return fail(error, RONDO_INVALID_ARGUMENT,
                  "cube_count is %u, but platform_options has %u cubes", worker.cube_count,
                  out.cubes);
    }
    out.cubes = worker.cube_count;
  }
  const bool has_cubes = given.cubes || worker.cube_count != 0;
  if (worker.core_count != 0 && !given.kinds) {
    out.core_count = worker.core_count;
    out.matrix_cores_per_cube = out.vector_cores_per_cube = 0;
    if (!has_cubes) out.cubes = 1;
    if (out.cubes <= out.core_count) return RONDO_OK;
    return fail(error, RONDO_INVALID_ARGUMENT, "%s %u is above the core count of %u",
                given.cubes ? "cubes" : "cube_count", out.cubes, out.core_count);
  }
  const uint64_t per_cube = uint64_t{out.matrix_cores_per_cube} + out.vector_cores_per_cube;
  const uint64_t total = saturating_multiply(per_cube, out.cubes);
  if (total == 0 || total > platform::kMaxCores) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "%u cubes of %u matrix and %u vector cores are not from 1 to %u cores", out.cubes,
                out.matrix_cores_per_cube, out.vector_cores_per_cube, platform::kMaxCores);
  }
  if (worker.core_count != 0 && worker.core_count != total) {
    return fail(error, RONDO_INVALID_ARGUMENT,
                "core_count is %u, but platform_options describes %u cubes of %" PRIu64 " cores",
                worker.core_count, out.cubes, per_cube);
  }
  out.core_count = static_cast<uint32_t>(total);
  return RONDO_OK;
}

}  // namespace

CostTable::Entry* CostTable::position_of(const char* name) const {
  return std::partition_point(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return std::strcmp(&names_[entry.name], name) < 0;
  });
}

bool CostTable::set(const char* name, uint64_t cost_ns) {
  // It goes before an entry of the same name, and so hides it.
  const auto position = position_of(name) - entries_.begin();
  if (!entries_.push({names_.size(), cost_ns}) || !names_.append({name, std::strlen(name) + 1}))
    return false;
  std::rotate(entries_.begin() + position, entries_.end() - 1, entries_.end());
  return true;
}

uint64_t CostTable::find(const char* name, uint64_t absent) const {
  const Entry* entry = position_of(name);
  return entry != entries_.end() && std::strcmp(&names_[entry->name], name) == 0 ? entry->cost_ns
                                                                                 : absent;
}

Status Options::read(const rondo_worker_options& worker, const Allocator& allocator,
                     rondo_error* error) {
  constexpr const char* kVariable = "RONDO_SIM_OPTIONS";
  ShapeKeys from_environment;
  ShapeKeys from_program;
  RONDO_TRY(read_text(platform::environment(kVariable), kVariable, allocator, *this,
                      from_environment, error));
  RONDO_TRY(read_text(worker.platform_options, "platform_options", allocator, *this, from_program,
                      error));
  RONDO_TRY(settle_shape(worker, from_program, *this, error));
  if (worker.level == RONDO_LEVEL_CHIP) return RONDO_OK;
  // The shape and the check are for the children. These cores only run the worker's plain kernels,
  // beside children that write memory at any moment.
  cubes = 1;
  matrix_cores_per_cube = vector_cores_per_cube = 0;
  check = false;
  return RONDO_OK;
}

}  // namespace rondo::sim

// The options that choose a worker, which several commands share.
#pragma once

#include <rondo/worker.h>

#include <memory>

#include "cli/command.h"
#include "cli/failure.h"

namespace rondo::cli {

constexpr Option kCoresOption{"cores", "N", "Use N cores, not all that the process may"};
constexpr Option kDevicesOption{"devices", "N", "Also use the first N accelerators"};
constexpr Option kDeviceCacheOption{"device-cache-mib", "N",
                                    "Hold copies on each of them to N MiB"};
constexpr Option kPlatformOption{"platform-options", "JSON", "Settings of the platform"};

using Worker = std::unique_ptr<rondo_worker, decltype(&rondo_worker_destroy)>;

inline rondo_worker_options worker_options(const Arguments& arguments) {
  rondo_worker_options options{};
  options.struct_size = sizeof options;
  options.core_count = arguments.count(kCoresOption.name, 0, 4096);
  options.platform_options = arguments.find(kPlatformOption.name);
  options.device_count = arguments.count(kDevicesOption.name, 0, 4096);
  options.device_cache_bytes = uint64_t{arguments.count(kDeviceCacheOption.name, 0, UINT32_MAX)}
                               << 20;
  if (options.device_count == 0 && options.device_cache_bytes != 0) {
    refuse("--device-cache-mib has no effect without --devices");
  }
  return options;
}

inline Worker create_worker(const rondo_worker_options& options) {
  rondo_worker* worker = nullptr;
  check(rondo_worker_create, &options, &worker);
  return {worker, rondo_worker_destroy};
}

}  // namespace rondo::cli

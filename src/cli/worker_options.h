// The options that choose a worker, which several commands share.
#pragma once

#include <rondo/worker.h>

#include <memory>

#include "cli/command.h"
#include "cli/failure.h"

namespace rondo::cli {

constexpr Option kCoresOption{"cores", "N", "Use N cores, not all that the process may"};
constexpr Option kPlatformOption{"platform-options", "JSON", "Settings of the platform"};

using Worker = std::unique_ptr<rondo_worker, decltype(&rondo_worker_destroy)>;

inline rondo_worker_options worker_options(const Arguments& arguments) {
  rondo_worker_options options{};
  options.struct_size = sizeof options;
  options.core_count = arguments.count(kCoresOption.name, 0, 4096);
  options.platform_options = arguments.find(kPlatformOption.name);
  return options;
}

inline Worker create_worker(const rondo_worker_options& options) {
  rondo_worker* worker = nullptr;
  check(rondo_worker_create, &options, &worker);
  return {worker, rondo_worker_destroy};
}

}  // namespace rondo::cli

#include <rondo/device.h>
#include <rondo/plugin_host.h>

#include <cinttypes>
#include <cstdio>

#include "cli/files.h"
#include "cli/text.h"
#include "cli/worker_options.h"

namespace rondo::cli {
namespace {

constexpr Option kInfoOptions[] = {kCoresOption, kPlatformOption};

// A machine without a driver or a device is ordinary, so the reason is printed as a fact.
void print_devices() {
  constexpr uint32_t kMostListed = 256;
  std::string lines;
  uint32_t count = 0;
  rondo_device_info info{};
  info.struct_size = sizeof info;
  rondo_error error;
  rondo_status status = RONDO_OK;
  for (; count < kMostListed && (status = rondo_device_describe(count, &info, &error)) == RONDO_OK;
       ++count) {
    lines += "  device " + std::to_string(count) + ": " + printable(info.name) + ", " +
             std::to_string(info.memory_bytes >> 20) + " MiB";
    if (info.multiprocessor_count != 0)
      lines += ", " + counted(info.multiprocessor_count, "multiprocessor");
    lines += "\n";
  }
  if (status != RONDO_OK && (count == 0 || status != RONDO_NOT_FOUND)) {
    lines += "  " + printable(error.message) + "\n";
  }
  std::printf("devices: %u\n%s", count, lines.c_str());
}

void print_platform(const Arguments& arguments) {
  const Worker worker = create_worker(worker_options(arguments));
  const uint32_t cube_count = rondo_worker_cube_count(worker.get());
  std::printf("platform: %s\nversion: %s\ncores: %u\ncubes: %u\n", rondo_platform_name(),
              rondo_version(), rondo_worker_core_count(worker.get()), cube_count);
  for (uint32_t cube = 0; cube < cube_count; ++cube) {
    uint32_t first = 0;
    uint32_t count = 0;
    (void)rondo_worker_cube_cores(worker.get(), cube, &first, &count);
    if (count == 1) {
      std::printf("  cube %u: core %u\n", cube, first);
    } else {
      std::printf("  cube %u: cores %u-%u\n", cube, first, first + count - 1);
    }
  }
}

std::string shown(const char* name) { return name == nullptr ? "(unnamed)" : printable(name); }

void print_kernel(uint32_t index, const rondo_kernel_desc& kernel) {
  std::printf("  kernel %u: %s", index, shown(kernel.name).c_str());
  if (kernel.core_kind == RONDO_CORE_MATRIX) std::printf(", matrix core");
  if (kernel.core_kind == RONDO_CORE_VECTOR) std::printf(", vector core");
  if (kernel.scratch_bytes != 0)
    std::printf(", %" PRIu64 " bytes of scratch", kernel.scratch_bytes);
  if (kernel.signature != nullptr) std::printf(", foreign %s", kernel.signature);
  if (kernel.stream_fn != nullptr) {
    const bool on_cores = kernel.fn != nullptr || kernel.signature != nullptr;
    std::printf(on_cores ? ", on a core or a device" : ", on a device");
  }
  if (kernel.child != nullptr) std::printf(", a child callable");
  std::printf("\n");
}

void print_plugin(const Path& path) {
  rondo_plugin* opened = nullptr;
  // Without a slash, the loader would search its own directories.
  check(rondo_plugin_open, (Path(".") / path).string().c_str(), 0U, &opened);
  const std::unique_ptr<rondo_plugin, decltype(&rondo_plugin_close)> plugin(opened,
                                                                            rondo_plugin_close);
  const uint32_t count = rondo_plugin_callable_count(opened);
  if (count == 0)
    std::printf("%s is a plugin, but does not list its callables\n", path.string().c_str());
  for (uint32_t index = 0; index < count; ++index) {
    rondo_callable_desc callable{};
    callable.struct_size = sizeof callable;
    uint64_t identity = 0;
    check(rondo_plugin_callable, opened, index, &callable, &identity);
    std::printf("callable %s, identity %016" PRIx64 "%s\n", shown(callable.name).c_str(), identity,
                (callable.flags & RONDO_CALLABLE_STATIC_GRAPH) != 0 ? ", static graph" : "");
    for (uint32_t kernel_index = 0; kernel_index < callable.kernel_count; ++kernel_index) {
      rondo_kernel_desc kernel{};
      kernel.struct_size = sizeof kernel;
      check(rondo_plugin_kernel, opened, index, kernel_index, &kernel);
      print_kernel(kernel_index, kernel);
    }
  }
}

void run_info(const Arguments& arguments) {
  if (arguments.operands.empty()) {
    print_platform(arguments);
    print_devices();
  } else {
    print_plugin(arguments.operands[0]);
  }
}

}  // namespace

const Command kInfoCommand{
    "info",
    "[PLUGIN]",
    0,
    1,
    "Print the platform's cores, cubes and devices, or a plugin's callables and kernels",
    kInfoOptions,
    run_info};

}  // namespace rondo::cli

// Chooses where a task will end sooner: on the cores, or on which device.
//
// It keeps a forecast of when each place will be free, and adds to that the time to move what the
// task reads and the kernel's measured time there. A time that is not yet known counts as nothing
// for one task, so that every place which could win is tried.
#pragma once

#include "device/device_executor.h"
#include "memory/residency.h"

namespace rondo {

class Chooser {
 public:
  struct Choice {
    uint32_t space;
    uint64_t end_ns;
  };

  Chooser(Residency& residency, const DeviceExecutor& executor, std::span<BufferPool* const> pools,
          uint32_t core_count, uint64_t launch_ns)
      : residency_(residency),
        executor_(executor),
        pools_(pools),
        core_count_(core_count),
        launch_ns_(launch_ns) {}

  // A recording is planned with no clock, and tries nothing out.
  void begin(platform::Chip* clock);
  // For a task of a kernel that has a stream function.
  Choice choose(const rondo_task& task, const Kernel& kernel, bool may_use_cores);

 private:
  struct Forecast {
    uint32_t space = 0;
    uint64_t start_ns = platform::kForever;  // Were there nothing to move.
    uint64_t move_ns = 0;
    uint64_t run_ns = 0;

    [[nodiscard]] uint64_t end_ns() const {
      return saturating_add(start_ns, saturating_add(move_ns, run_ns));
    }
  };

  Forecast forecast(const rondo_task& task, uint32_t space, uint64_t run_ns, uint64_t now_ns);

  Residency& residency_;
  const DeviceExecutor& executor_;
  std::span<BufferPool* const> pools_;
  uint32_t core_count_;
  uint64_t launch_ns_;
  platform::Chip* clock_ = nullptr;
  uint64_t free_ns_[platform::kMaxDevices + 1] = {};  // By space.
};

}  // namespace rondo

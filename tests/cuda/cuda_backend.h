// What cases for CUDA alone can change in the device suite's backend.
#pragma once

#include <functional>

#include "devices/rig.h"
#include "gpu.h"

namespace gpu {

// While it lives, each device task calls `action` first. A result other than 0 is the kernel's.
class BeforeLaunch {
 public:
  using Action = std::function<int32_t(harness::Call)>;

  explicit BeforeLaunch(Action action) { current = std::move(action); }
  BeforeLaunch(const BeforeLaunch&) = delete;
  ~BeforeLaunch() { current = nullptr; }

  static inline Action current;
};

// Bytes on a device, and what they would hold had each task run serially on the host.
struct Twin {
  explicit Twin(devices::Rig& owner, uint64_t seed = 0, uint32_t space = 1)
      : rig(owner), expected(devices::pattern(64, seed)), there(rig.upload(expected, space)) {}

  rondo_tensor here() { return devices::whole(expected); }
  bool is_right() { return rig.download(there) == expected; }

  devices::Rig& rig;
  std::vector<unsigned char> expected;
  rondo_tensor there;
};

}  // namespace gpu

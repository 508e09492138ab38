// Stands in for device/chip_devices.cpp, and so for all that it would bring in.
#include "device/chip_devices.h"

namespace rondo {

Status make_devices(const Allocator& /*allocator*/, Scheduler& /*scheduler*/, Devices*& /*out*/,
                    rondo_error* error) {
  return fail(error, RONDO_UNSUPPORTED, "device_count is set, but this build drives no devices");
}

Status describe_device(uint32_t /*ordinal*/, rondo_device_info& /*out*/, rondo_error* error) {
  return fail(error, RONDO_UNSUPPORTED, "this build drives no devices");
}

}  // namespace rondo

// The memory of one device.
#pragma once

#include "devices.h"
#include "memory/memory_space.h"

namespace rondo {

class DeviceSpace final : public MemorySpace {
 public:
  // `scratch` is the worker's allocator.
  void open(platform::Devices& port, uint32_t device, const Allocator& scratch) {
    port_ = &port;
    device_ = device;
    scratch_ = scratch;
  }

  Allocator allocator() override;
  [[nodiscard]] bool is_addressable() const override { return false; }
  Status copy(const rondo_tensor& to, const rondo_tensor& from, rondo_error* error) override;

 private:
  platform::Devices* port_ = nullptr;
  uint32_t device_ = 0;
  Allocator scratch_;
};

// A wrong `space` would otherwise be a fault on the device, from which a process cannot recover.
Status check_device_address(platform::Devices& port, const rondo_tensor& view, rondo_error* error);

}  // namespace rondo

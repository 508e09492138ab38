// The port's devices without the core, for cases that choose every stream and mark themselves.
#pragma once

#include <functional>

#include "devices.h"
#include "gpu.h"
#include "support/catch.h"
#include "support/views.h"

namespace gpu {

namespace platform = rondo::platform;

class Port {
 public:
  using Kernel = std::function<int32_t(void* stream)>;

  explicit Port(
      uint32_t device_count = 1, std::function<bool()> step = [] { return false; })
      : step_(std::move(step)) {
    auto options = harness::sized<rondo_worker_options>();
    options.core_count = 1;
    options.level = RONDO_LEVEL_CHIP;
    REQUIRE(platform::create_chip(options, platform::system_allocator(), &chip, &error) ==
            RONDO_OK);
    const platform::DeviceProgram program{
        this, [](void* self) { return static_cast<Port*>(self)->step_(); }, prepare,
        [](void*, int32_t) {}};
    REQUIRE(platform::open_devices(*chip, {ordinals(), device_count}, program, &devices_, &error) ==
            RONDO_OK);
  }
  Port(const Port&) = delete;
  ~Port() {
    for (const auto& [device, memory] : blocks_) platform::device_free(*this, device, memory, 0);
    platform::close_devices(devices_);
    platform::destroy_chip(chip);
  }

  operator platform::Devices&() const { return *devices_; }

  // A row of bytes in a device's memory.
  rondo_tensor allocate(uint32_t device, int64_t bytes) {
    void* memory = platform::device_allocate(*this, device, bytes);
    REQUIRE(memory != nullptr);
    blocks_.emplace_back(device, memory);
    rondo_tensor view = harness::strided(memory, RONDO_U8, {bytes}, {1});
    view.space = device + 1;
    return view;
  }

  void launch(uint32_t stream, Kernel kernel) {
    REQUIRE(platform::launch_on_stream(*this, stream, &kernel, 0, &error) == RONDO_OK);
  }

  void copy(uint32_t stream, const rondo_tensor& to, const rondo_tensor& from) {
    REQUIRE(platform::copy_on_stream(*this, stream, to, from, &error) == RONDO_OK);
  }

  void copy_now(const rondo_tensor& to, const rondo_tensor& from) {
    REQUIRE(platform::copy_now(*this, to, from, &error) == RONDO_OK);
  }

  // Places a mark, and waits for it.
  void finish(uint32_t stream, uint32_t slot = 0, bool is_timed = false) {
    REQUIRE(platform::place_mark(*this, {stream, slot}, is_timed, &error) == RONDO_OK);
    rondo_status status = RONDO_PENDING;
    while ((status = platform::query_mark(*this, {stream, slot}, &error)) == RONDO_PENDING)
      platform::nap(50'000);
    INFO(error.message);
    REQUIRE(status == RONDO_OK);
  }

  platform::Chip* chip = nullptr;
  rondo_error error{};

 private:
  static platform::DeviceCall prepare(void* context, void* task, uint32_t /*block*/, void* stream) {
    Port& self = *static_cast<Port*>(context);
    self.call_.user_data = task;
    self.call_.stream = stream;
    const auto run = [](const rondo_kernel_call* call) {
      return (*static_cast<Kernel*>(call->user_data))(call->stream);
    };
    return {run, {&self.call_}, &self.thrown_};
  }

  std::function<bool()> step_;
  platform::Devices* devices_ = nullptr;
  std::vector<std::pair<uint32_t, void*>> blocks_;
  rondo_kernel_call call_{};
  platform::Thrown thrown_;
};

}  // namespace gpu

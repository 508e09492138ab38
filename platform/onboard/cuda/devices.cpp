// Opening and closing devices, and their memory.
#include "onboard/chip.h"
#include "onboard/cuda/state.h"

namespace rondo::platform {
namespace cuda {
namespace {

Result create_streams_and_events(Device& device) {
  for (DeviceStream& stream : device.streams) {
    RONDO_CUDA_TRY(driver.cuStreamCreate(&stream.handle, kNonBlocking));
    for (MarkSlot& slot : stream.marks) {
      RONDO_CUDA_TRY(driver.cuEventCreate(&slot.untimed, kUntimed));
      RONDO_CUDA_TRY(driver.cuEventCreate(&slot.timed, 0));
    }
  }
  RONDO_CUDA_TRY(driver.cuStreamCreate(&device.capture_stream, kNonBlocking));
  RONDO_CUDA_TRY(driver.cuStreamCreate(&device.apart_stream, kNonBlocking));
  RONDO_CUDA_TRY(driver.cuEventCreate(&device.caller_event, kUntimed));
  return driver.cuEventCreate(&device.anchor, 0);
}

Result open_device(Device& device, const Allocator& allocator) {
  for (DeviceStream& stream : device.streams) stream.staging.use(allocator);
  device.apart_staging.use(allocator);
  int max_pitch = 0;
  Context context = nullptr;
  RONDO_CUDA_TRY(driver.cuDeviceGet(&device.handle, device.ordinal));
  RONDO_CUDA_TRY(driver.cuDeviceGetAttribute(&max_pitch, kMaxPitch, device.handle));
  RONDO_CUDA_TRY(driver.cuDevicePrimaryCtxRetain(&context, device.handle));
  device.context = context;
  device.max_pitch = static_cast<uint64_t>(max_pitch);

  const CurrentContext current(context);
  RONDO_CUDA_TRY(current.result());
  RONDO_CUDA_TRY(create_streams_and_events(device));
  RONDO_CUDA_TRY(driver.cuEventRecord(device.anchor, device.apart_stream));
  RONDO_CUDA_TRY(driver.cuStreamSynchronize(device.apart_stream));
  device.anchor_ns = now_ns();
  return kSuccess;
}

// Where the hardware refuses, the driver takes such copies through the host.
void enable_peer_copies(const Devices& devices) {
  for (const Device* device : devices.all()) {
    const CurrentContext current(device->context);
    for (const Device* peer : devices.all()) {
      if (peer->context != device->context) driver.cuCtxEnablePeerAccess(peer->context, 0);
    }
  }
}

// The device may be half open. Failures are ignored, since nothing more could be done.
void close_device(Device& device) {
  if (device.context == nullptr) return;
  {
    const CurrentContext current(device.context);
    const CaptureMode relaxed;
    const auto destroy_stream = [&](Stream stream) {
      if (stream == nullptr) return;
      drain(device, stream);
      driver.cuStreamDestroy(stream);
    };
    const auto destroy_event = [](Event event) {
      if (event != nullptr) driver.cuEventDestroy(event);
    };
    for (DeviceStream& stream : device.streams) {
      destroy_stream(stream.handle);
      stream.staging.free_buffer();
      for (const MarkSlot& slot : stream.marks) {
        destroy_event(slot.untimed);
        destroy_event(slot.timed);
      }
    }
    destroy_stream(device.capture_stream);
    destroy_stream(device.apart_stream);
    device.apart_staging.free_buffer();
    destroy_event(device.caller_event);
    destroy_event(device.anchor);
  }
  driver.cuDevicePrimaryCtxRelease(device.handle);
}

Status open_each(Devices& devices, std::span<const uint32_t> ordinals, rondo_error* error) {
  const CaptureMode relaxed;
  const SignalsBlocked blocked;
  for (const uint32_t ordinal : ordinals) {
    auto* device = devices.allocator.create<Device>();
    if (device == nullptr) return fail(error, RONDO_OUT_OF_MEMORY, "no memory for a device");
    devices.list[devices.count++] = device;
    device->ordinal = static_cast<int>(ordinal);
    if (const Result result = open_device(*device, devices.allocator))
      return prefix(error, refused(result, "open it", error), "GPU %u: ", ordinal);
  }
  enable_peer_copies(devices);
  return RONDO_OK;
}

Result describe(int ordinal, rondo_device_info& out) {
  int handle = 0;
  int multiprocessors = 0;
  size_t bytes = 0;
  RONDO_CUDA_TRY(driver.cuDeviceGet(&handle, ordinal));
  RONDO_CUDA_TRY(driver.cuDeviceGetName(out.name, sizeof out.name, handle));
  RONDO_CUDA_TRY(driver.cuDeviceGetAttribute(&multiprocessors, kMultiprocessors, handle));
  RONDO_CUDA_TRY(driver.cuDeviceTotalMem(&bytes, handle));
  out.name[sizeof out.name - 1] = '\0';
  out.multiprocessor_count = static_cast<uint32_t>(multiprocessors);
  out.memory_bytes = bytes;
  return kSuccess;
}

Status no_such_ordinal(Status status, uint32_t ordinal, uint32_t count, rondo_error* error) {
  return fail(error, status, "there is no GPU with ordinal %u: CUDA finds %u", ordinal, count);
}

}  // namespace
}  // namespace cuda

Status describe_device(uint32_t ordinal, rondo_device_info& out, rondo_error* error) {
  uint32_t count = 0;
  RONDO_TRY(cuda::count_devices(count, error));
  if (ordinal >= count) return cuda::no_such_ordinal(RONDO_NOT_FOUND, ordinal, count, error);
  return cuda::check(cuda::describe(static_cast<int>(ordinal), out), "describe a GPU", error);
}

Status open_devices(Chip& chip, std::span<const uint32_t> ordinals, const DeviceProgram& program,
                    Devices** out, rondo_error* error) {
  if (ordinals.empty() || ordinals.size() > kMaxDevices)
    return fail(error, RONDO_INVALID_ARGUMENT, "a chip takes 1 to %u devices", kMaxDevices);
  uint32_t count = 0;
  RONDO_TRY(cuda::count_devices(count, error));
  for (const uint32_t ordinal : ordinals) {
    if (ordinal >= count)
      return cuda::no_such_ordinal(RONDO_INVALID_ARGUMENT, ordinal, count, error);
  }
  auto* devices = chip.allocator.create<Devices>();
  if (devices == nullptr) return fail(error, RONDO_OUT_OF_MEMORY, "no memory for the devices");
  devices->allocator = chip.allocator;
  devices->program = program;
  Status status = cuda::open_each(*devices, ordinals, error);
  if (status == RONDO_OK)
    status = devices->poller.start(chip, program, devices->list[0]->context, error);
  if (status == RONDO_OK) {
    *out = devices;
  } else {
    close_devices(devices);
  }
  return status;
}

void close_devices(Devices* devices) {
  if (devices == nullptr) return;
  if (!cuda::is_inherited()) {
    devices->poller.stop();
    for (cuda::Device* device : devices->all()) cuda::close_device(*device);
  }
  for (cuda::Device* device : devices->all()) devices->allocator.destroy(device);
  devices->allocator.destroy(devices);
}

void request_step(Devices& devices) { devices.poller.request_step(); }

// Those of a PCIe card and pageable memory, to the order of magnitude.
DeviceCosts device_costs(const Devices& /*devices*/) {
  return {.launch_ns = 5'000, .copy_ns = 20'000, .bytes_a_microsecond = 10'000};
}

void* device_allocate(Devices& devices, uint32_t device, uint64_t bytes) {
  if (cuda::is_inherited() || bytes > PTRDIFF_MAX) return nullptr;
  const cuda::CurrentContext current(devices.list[device]->context);
  const cuda::CaptureMode relaxed;
  cuda::Address address = 0;
  const size_t size = std::max<size_t>(static_cast<size_t>(bytes), 1);
  if (current.result() != cuda::kSuccess ||
      cuda::driver.cuMemAlloc(&address, size) != cuda::kSuccess)
    return nullptr;
  return reinterpret_cast<void*>(address);
}

void device_free(Devices& devices, uint32_t device, void* memory, uint64_t /*bytes*/) {
  if (memory == nullptr || cuda::is_inherited()) return;
  const cuda::CurrentContext current(devices.list[device]->context);
  const cuda::CaptureMode relaxed;
  cuda::driver.cuMemFree(cuda::address_of(memory));
}

uint64_t device_free_bytes(Devices& devices, uint32_t device) {
  if (cuda::is_inherited()) return 0;
  const cuda::CurrentContext current(devices.list[device]->context);
  const cuda::CaptureMode relaxed;
  size_t free = 0;
  size_t total = 0;
  return cuda::driver.cuMemGetInfo(&free, &total) == cuda::kSuccess ? free : 0;
}

bool is_foreign_address(Devices& devices, uint32_t device, const void* address) {
  const cuda::Device& owner = *devices.list[device];
  if (cuda::is_inherited()) return false;
  const cuda::CurrentContext current(owner.context);
  const cuda::Pointer pointer = cuda::describe_pointer(cuda::address_of(address));
  if (!pointer.is_answered || pointer.is_managed != 0) return false;
  return pointer.memory_type != cuda::kDeviceMemory || pointer.ordinal != owner.ordinal;
}

}  // namespace rondo::platform

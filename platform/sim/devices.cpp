// Opening the modelled devices, and their memory.
#include "sim/device_state.h"

#include <cstdio>

namespace rondo::sim {
namespace {

constexpr size_t kDeviceAlignment = 256;
// Every floating-point type reads this as a NaN, and every signed one as -1.
constexpr int kDevicePoison = 0xFF;

// The block that has the byte at `address`, or null. Under `memory_mutex`.
DeviceBlock* device_block_at(const Devices& devices, uintptr_t address) {
  DeviceBlock* block = std::ranges::upper_bound(
      devices.blocks, address, {}, [](const DeviceBlock& one) { return one.bytes.end; });
  return block != devices.blocks.end() && block->bytes.begin <= address ? block : nullptr;
}

void copy_from_dim(uint32_t dim, const rondo_tensor& to, std::byte* target,
                   const rondo_tensor& from, const std::byte* source) {
  if (dim + 1 >= std::min<uint32_t>(to.ndim, RONDO_MAX_DIMS)) {
    std::memcpy(target, source, to.ndim == 0 ? 1 : static_cast<size_t>(to.shape[dim]));
    return;
  }
  for (int64_t index = 0; index < to.shape[dim]; ++index) {
    copy_from_dim(dim + 1, to, target + index * to.strides[dim], from,
                  source + index * from.strides[dim]);
  }
}

}  // namespace

void copy_elements(const rondo_tensor& to, const rondo_tensor& from) {
  copy_from_dim(0, to, static_cast<std::byte*>(to.data), from,
                static_cast<const std::byte*>(from.data));
}

void add_surroundings(Devices& devices, const rondo_tensor& view, ByteSet& out) {
  constexpr uintptr_t kReachBytes = 4096;
  const Stretch bounds = bounds_of(view);
  const Lock lock(devices.memory_mutex);
  if (const DeviceBlock* block = device_block_at(devices, bounds.begin)) {
    out.add(Stretch{std::max(bounds.begin - kReachBytes, block->bytes.begin),
                    std::min(bounds.end + kReachBytes, block->bytes.end)});
  }
}

}  // namespace rondo::sim

namespace rondo::platform {

Status describe_device(uint32_t ordinal, rondo_device_info& out, rondo_error* error) {
  if (ordinal != 0) {
    return fail(error, RONDO_NOT_FOUND,
                "sim lists one device, not %u; a worker gets as many like it as it asks for",
                ordinal + 1);
  }
  sim::Options options(system_allocator());
  RONDO_TRY(options.read(rondo_worker_options{}, system_allocator(), error));
  out.multiprocessor_count = 0;
  out.memory_bytes = options.device_capacity;
  (void)std::snprintf(out.name, sizeof out.name, "modelled device");
  return RONDO_OK;
}

Status open_devices(Chip& chip, std::span<const uint32_t> ordinals, const DeviceProgram& program,
                    Devices** out, rondo_error* error) {
  for (const uint32_t ordinal : ordinals) {
    if (ordinal >= kMaxDevices) {
      return fail(error, RONDO_INVALID_ARGUMENT, "there is no device %u: sim models %u", ordinal,
                  kMaxDevices);
    }
  }
  const auto count = static_cast<uint32_t>(ordinals.size()) * kStreamsADevice;
  Devices* devices = chip.allocator.create<Devices>(chip, program);
  bool is_whole = devices != nullptr && devices->streams.reserve(count) &&
                  chip.agenda.create(chip.allocator, chip.info.core_count + count + 1);
  while (is_whole && devices->streams.size() < count) {
    auto* stream = chip.allocator.create<sim::Stream>(chip.allocator);
    is_whole = stream != nullptr && devices->streams.push(stream);
  }
  if (!is_whole) {
    close_devices(devices);
    return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the modelled devices");
  }
  *out = chip.devices = devices;
  return RONDO_OK;
}

// It leaves the chip alone, which may have gone first.
void close_devices(Devices* devices) {
  if (devices == nullptr) return;
  for (const sim::DeviceBlock& block : devices->blocks)
    system_allocator().deallocate(block.bytes.data(), block.bytes.size());
  for (sim::Stream* stream : devices->streams) devices->allocator.destroy(stream);
  devices->allocator.destroy(devices);
}

void* device_allocate(Devices& devices, uint32_t device, uint64_t bytes) {
  using sim::kDeviceAlignment;
  const Lock lock(devices.memory_mutex);
  if (bytes > devices.capacity - devices.used_bytes[device]) return nullptr;
  // The margins make room to align it, and to see a kernel write just outside it.
  const uint64_t size = saturating_add(bytes, 2 * kDeviceAlignment);
  auto* memory = static_cast<std::byte*>(system_allocator().allocate(size));
  if (memory == nullptr) return nullptr;
  const auto begin = reinterpret_cast<uintptr_t>(memory);
  const auto position =
      std::ranges::upper_bound(devices.blocks, begin, {},
                               [](const sim::DeviceBlock& one) { return one.bytes.begin; }) -
      devices.blocks.begin();
  if (!devices.blocks.push({{begin, begin + static_cast<uintptr_t>(size)}, device})) {
    system_allocator().deallocate(memory, size);
    return nullptr;
  }
  std::rotate(devices.blocks.begin() + position, devices.blocks.end() - 1, devices.blocks.end());
  devices.used_bytes[device] += bytes;
  std::memset(memory, sim::kDevicePoison, static_cast<size_t>(size));
  return memory + (kDeviceAlignment - begin % kDeviceAlignment);
}

void device_free(Devices& devices, uint32_t device, void* memory, uint64_t bytes) {
  const Lock lock(devices.memory_mutex);
  sim::DeviceBlock* block = sim::device_block_at(devices, reinterpret_cast<uintptr_t>(memory));
  if (block == nullptr) return;
  // A stream that still reads it must not find the old values.
  std::memset(block->bytes.data(), sim::kDevicePoison, block->bytes.size());
  system_allocator().deallocate(block->bytes.data(), block->bytes.size());
  std::copy(block + 1, devices.blocks.end(), block);
  devices.blocks.truncate(devices.blocks.size() - 1);
  devices.used_bytes[device] -= bytes;
}

uint64_t device_free_bytes(Devices& devices, uint32_t device) {
  const Lock lock(devices.memory_mutex);
  return devices.capacity - devices.used_bytes[device];
}

// A program has no driver to allocate from, so any memory of its own may stand for a device's.
bool is_foreign_address(Devices& devices, uint32_t device, const void* address) {
  const Lock lock(devices.memory_mutex);
  const sim::DeviceBlock* block =
      sim::device_block_at(devices, reinterpret_cast<uintptr_t>(address));
  return block != nullptr && block->device != device;
}

Status copy_now(Devices& /*devices*/, const rondo_tensor& to, const rondo_tensor& from,
                rondo_error* /*error*/) {
  sim::copy_elements(to, from);
  return RONDO_OK;
}

DeviceCosts device_costs(const Devices& devices) {
  const sim::Options& options = devices.chip.options;
  return {options.device_launch_ns, options.device_copy_ns, options.device_bytes_per_us};
}

// The model has no graphs, so nothing comes after begin_capture().
bool begin_capture(Devices& /*devices*/, uint32_t /*device*/, DeviceGraph*& /*graph*/) {
  return false;
}
bool begin_step(Devices& /*devices*/, std::span<const uint32_t> /*earlier*/) { return false; }
bool end_step(Devices& /*devices*/) { return false; }
bool end_capture(Devices& /*devices*/, bool /*keep*/) { return false; }
Status launch_graph(Devices& /*devices*/, uint32_t /*stream*/, DeviceGraph& /*graph*/,
                    rondo_error* error) {
  return fail(error, RONDO_DEVICE_FAILED, "a modelled device has no graphs");
}
void destroy_graph(DeviceGraph* /*graph*/) {}

}  // namespace rondo::platform

// Device memory, pinned memory, and copies.
#include <sys/mman.h>

#include <cstring>

#include "stand_in/machine.h"

namespace stand_in {
namespace {

constexpr size_t kPageBytes = 4096;
constexpr int kPoison = 0xFB;

std::byte* map(size_t bytes, int access) {
  void* memory = mmap(nullptr, bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw Refusal{kOutOfMemory};
  return static_cast<std::byte*>(memory);
}

std::pair<const Address, Block>* block_at(Address address) {
  auto& blocks = machine().blocks;
  auto found = blocks.upper_bound(address);
  if (found == blocks.begin()) return nullptr;
  --found;
  return address - found->first < found->second.bytes ? &*found : nullptr;
}

Block& add_block(void* first, size_t bytes) {
  static uint64_t id = 0;
  return machine().blocks[reinterpret_cast<Address>(first)] = {bytes, current_context(), ++id};
}

Block take_block(Address address, bool is_on_device, bool is_registered) {
  current_context();
  refuse_if_unsafe();
  const auto* found = block_at(address);
  require(found != nullptr && found->first == address &&
              (found->second.contents != nullptr) == is_on_device &&
              found->second.is_registered == is_registered,
          kInvalidValue, "memory is freed once, by the call that matches");
  return std::move(machine().blocks.extract(address).mapped());
}

// Refuses bytes that lie in no one block, such as those freed while an operation waited.
std::byte* contents_of(Address address, size_t bytes) {
  auto* found = block_at(address);
  if (found == nullptr || bytes > found->second.bytes - (address - found->first))
    throw Refusal{kIllegalAddress};
  Block& block = found->second;
  if (block.contents == nullptr) return reinterpret_cast<std::byte*>(address);
  const size_t offset = address - found->first;
  for (size_t page = offset / kPageBytes; page * kPageBytes < offset + bytes; ++page) {
    if (!block.is_poisoned[page])
      std::memset(block.contents + page * kPageBytes, kPoison, kPageBytes);
    block.is_poisoned[page] = true;
  }
  return block.contents + offset;
}

// One side of a copy, checked.
struct Side {
  Side(const Copy3D& copy, const CopySide& side)
      : first(side.memory_type == kHostMemory ? reinterpret_cast<Address>(side.host) : side.device),
        pitch(side.pitch),
        slice(side.pitch * side.height),
        extent((copy.depth - 1) * slice + (copy.height - 1) * pitch + copy.width) {
    require(side.x + side.y + side.z + side.level == 0, kInvalidValue,
            "the stand-in takes no offset");
    require(side.pitch >= copy.width && side.height >= copy.height, kInvalidValue,
            "a pitch covers the width, and a slice the height");
    const auto* found = block_at(first);
    require(found == nullptr ? block_at(first + extent - 1) == nullptr
                             : found == block_at(first + extent - 1),
            kInvalidValue, "a copy stays inside one allocation");
    is_pageable = found == nullptr;
    if (!is_pageable && found->second.contents != nullptr) owner = found->second.context;
    require(side.memory_type == kUnifiedMemory ||
                side.memory_type == (owner != nullptr ? kDeviceMemory : kHostMemory),
            kInvalidValue, "the memory is of the type that is named");
  }

  [[nodiscard]] std::byte* bytes() const {
    if (is_pageable) return reinterpret_cast<std::byte*>(first);
    const std::lock_guard lock(machine().mutex);
    return contents_of(first, extent);
  }

  Address first;
  size_t pitch, slice, extent;
  bool is_pageable;
  Context owner = nullptr;
};

// With pageable memory it does the worst that CUDA allows: it reads a source during the call, and
// waits for the stream before it returns from writing a destination.
void enqueue_copy(StreamObject& stream, const Copy3D& copy) {
  Machine& m = machine();
  require(copy.width != 0 && copy.height != 0 && copy.depth != 0, kInvalidValue,
          "a copy is not empty");
  const Side to(copy, copy.to);
  const Side from(copy, copy.from);
  m.counts.pageable_copies += to.is_pageable || from.is_pageable ? 1 : 0;
  m.counts.copied_bytes += copy.width * copy.height * copy.depth;
  std::vector<std::byte> early;
  if (from.is_pageable && !stream.capture) early.assign(from.bytes(), from.bytes() + from.extent);
  const bool is_dropped = drops_copy();
  const auto run = [=] {
    std::byte* target = to.bytes();
    const std::byte* source = early.empty() ? from.bytes() : early.data();
    for (size_t z = 0; z < copy.depth && !is_dropped; ++z) {
      for (size_t y = 0; y < copy.height; ++y) {
        std::memcpy(target + z * to.slice + y * to.pitch, source + z * from.slice + y * from.pitch,
                    copy.width);
      }
    }
  };
  enqueue(stream, {kCopyNode, run, copy});
  if (to.is_pageable && !stream.capture) await(stream.last);
}

void enqueue_box(StreamObject& stream, const Copy3D& copy, bool names_contexts) {
  Context to = Side(copy, copy.to).owner;
  Context from = Side(copy, copy.from).owner;
  require(
      std::max(copy.to.pitch, copy.from.pitch) <= static_cast<size_t>(machine().settings.max_pitch),
      kInvalidValue, "no pitch is above CU_DEVICE_ATTRIBUTE_MAX_PITCH");
  require(names_contexts ? copy.to.context == to && copy.from.context == from
                         : copy.to.context == nullptr && copy.from.context == nullptr &&
                               (to == nullptr || from == nullptr || to == from),
          kInvalidValue, "a copy names contexts if, and only if, it is between two");
  if (names_contexts) refuse_if_capturing(stream);
  enqueue_copy(stream, copy);
}

Copy3D row(Address to, Address from, size_t bytes) {
  const auto side = [&](Address first) {
    return CopySide{.memory_type = kUnifiedMemory, .device = first, .pitch = bytes, .height = 1};
  };
  return {side(from), side(to), bytes, 1, 1};
}

}  // namespace

void* reach(const void* address, size_t bytes) {
  const std::lock_guard lock(machine().mutex);
  const auto* found = block_at(reinterpret_cast<Address>(address));
  if (found != nullptr && found->second.contents != nullptr &&
      found->second.context != executing_context())
    throw Refusal{kIllegalAddress};
  return contents_of(reinterpret_cast<Address>(address), bytes);
}

Result cuMemGetInfo_v2(size_t* free, size_t* total) {
  return enter(__func__, [&] {
    *total = machine().settings.memory_bytes;
    *free = *total - std::min<size_t>(*total, healthy(current_context())->used_bytes);
  });
}

Result cuMemAlloc_v2(Address* address, size_t bytes) {
  return enter(__func__, [&] {
    Context context = healthy(current_context());
    require(bytes != 0, kInvalidValue, "an allocation is not empty");
    refuse_if_unsafe();
    if (context->used_bytes + bytes > machine().settings.memory_bytes) throw Refusal{kOutOfMemory};
    std::byte* first = map(bytes, PROT_NONE);
    Block& block = add_block(first, bytes);
    block.contents = map(bytes, PROT_READ | PROT_WRITE);
    block.is_poisoned.resize(bytes / kPageBytes + 1);
    context->used_bytes += bytes;
    *address = reinterpret_cast<Address>(first);
  });
}

Result cuMemFree_v2(Address address) {
  return enter(__func__, [&] {
    const Block block = take_block(address, true, false);
    block.context->used_bytes -= block.bytes;
    munmap(reinterpret_cast<void*>(address), block.bytes);
    munmap(block.contents, block.bytes);
  });
}

Result cuMemHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) {
  return enter(__func__, [&] {
    healthy(current_context());
    refuse_if_unsafe();
    add_block(*memory = map(bytes, PROT_READ | PROT_WRITE), bytes);
  });
}

Result cuMemFreeHost(void* memory) {
  return enter(__func__, [&] {
    munmap(memory, take_block(reinterpret_cast<Address>(memory), false, false).bytes);
  });
}

Result cuMemHostRegister_v2(void* memory, size_t bytes, unsigned /*flags*/) {
  return enter(__func__, [&] { add_block(memory, bytes).is_registered = true; });
}

Result cuMemHostUnregister(void* memory) {
  return enter(__func__, [&] { take_block(reinterpret_cast<Address>(memory), false, true); });
}

Result cuPointerGetAttributes(unsigned count, int* attributes, void** answers, Address address) {
  return enter(__func__, [&] {
    const auto* found = block_at(address);
    const Block* block = found == nullptr ? nullptr : &found->second;
    for (unsigned index = 0; index < count; ++index) {
      void* answer = answers[index];
      if (attributes[index] == kPointerType) {
        *static_cast<unsigned*>(answer) = !block            ? 0
                                          : block->contents ? kDeviceMemory
                                                            : kHostMemory;
      } else if (attributes[index] == kPointerBuffer) {
        *static_cast<unsigned long long*>(answer) = block ? block->id : 0;
      } else if (attributes[index] == kPointerOrdinal) {
        *static_cast<int*>(answer) = block ? block->context->ordinal : -2;
      } else {
        require(attributes[index] == kPointerIsManaged, kInvalidValue, "the attribute is known");
        *static_cast<bool*>(answer) = false;
      }
    }
  });
}

Result cuMemcpy(Address to, Address from, size_t bytes) {
  return enter(__func__, [&] {
    StreamObject& stream = find_stream(nullptr);
    refuse_if_unsafe();
    enqueue_copy(stream, row(to, from, bytes));
    await(stream.last);
    healthy(stream.context);
  });
}

Result cuMemcpyAsync(Address to, Address from, size_t bytes, Stream stream) {
  return enter(__func__, [&] { enqueue_copy(find_stream(stream), row(to, from, bytes)); });
}

Result cuMemcpy3DAsync_v2(const Copy3D* copy, Stream stream) {
  return enter(__func__, [&] { enqueue_box(find_stream(stream), *copy, false); });
}

Result cuMemcpy3DPeerAsync(const Copy3D* copy, Stream stream) {
  return enter(__func__, [&] { enqueue_box(find_stream(stream), *copy, true); });
}

}  // namespace stand_in

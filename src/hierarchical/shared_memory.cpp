#include "hierarchical/shared_memory.h"

namespace rondo {

Status SharedMemory::create(rondo_error* error) {
  epoch_ = platform::process_epoch();
  RONDO_TRY(platform::create_shared_file(file_, error));
  if (extents_.reset(file_.bytes.size())) return RONDO_OK;
  return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for the list of shared blocks");
}

Allocator SharedMemory::allocator() {
  const auto allocate = [](void* context, size_t bytes, size_t /*alignment*/) -> void* {
    SharedMemory& self = *static_cast<SharedMemory*>(context);
    const auto offset = self.extents_.take(bytes);
    return offset ? self.file_.bytes.data() + *offset : nullptr;
  };
  const auto deallocate = [](void* context, void* memory, size_t bytes) {
    SharedMemory& self = *static_cast<SharedMemory*>(context);
    // After a fork the pages are still the original's.
    if (self.epoch_ != platform::process_epoch()) return;
    platform::discard_shared_pages(memory, bytes);
    self.extents_.give_back(
        static_cast<uint64_t>(static_cast<std::byte*>(memory) - self.file_.bytes.data()), bytes);
  };
  return Allocator({allocate, deallocate, this});
}

}  // namespace rondo

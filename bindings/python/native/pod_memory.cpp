#include "pod_memory.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace rondo::python {
namespace {

// Destroys a worker, and keeps what that gave back.
class Remains {
 public:
  Remains(uintptr_t api, uintptr_t worker) {
    const LeavePython left;
    collecting = this;
    pointer_at<const rondo_api>(api)->worker_destroy(pointer_at<rondo_worker>(worker));
    collecting = nullptr;
  }
  ~Remains() {
    for (void* block : blocks_) std::free(block);
  }
  Remains(const Remains&) = delete;
  Remains& operator=(const Remains&) = delete;

  static void* allocate(void* /*context*/, size_t bytes, size_t alignment) {
    void* block = nullptr;
    return posix_memalign(&block, std::max(alignment, sizeof block), bytes) == 0 ? block : nullptr;
  }

  static void deallocate(void* /*context*/, void* block, size_t /*bytes*/) {
    if (collecting == nullptr) return std::free(block);
    try {
      collecting->blocks_.push_back(block);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): a leak is the safe way out.
    }
  }

 private:
  static inline thread_local Remains* collecting = nullptr;

  std::vector<void*> blocks_;
};

constexpr rondo_allocator kPodAllocator{Remains::allocate, Remains::deallocate, nullptr};

}  // namespace

void define_pod_memory(nb::module_& module) {
  nb::class_<Remains>(module, "Remains").def(nb::init<uintptr_t, uintptr_t>());
  module.attr("POD_ALLOCATOR") = address_of(&kPodAllocator);
}

}  // namespace rondo::python

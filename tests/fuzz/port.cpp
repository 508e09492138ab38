// As much of a port as the readers use.
#include <cstdlib>

#include "platform.h"

namespace rondo::platform {

const char* environment(const char* /*variable*/) { return nullptr; }

// Blocks are not rounded up, so that the sanitizer sees a read of one byte too many.
Allocator system_allocator() {
  return Allocator({[](void*, size_t bytes, size_t alignment) {
                      void* memory = nullptr;
                      return posix_memalign(&memory, alignment, bytes) == 0 ? memory : nullptr;
                    },
                    [](void*, void* memory, size_t) { std::free(memory); }, nullptr});
}

}  // namespace rondo::platform

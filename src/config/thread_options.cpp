#include "config/thread_options.h"

#include <cinttypes>

#include "config/ring_sizes.h"
#include "platform.h"

namespace rondo {

Status resolve_thread_options(rondo_worker_options& options, rondo_error* error) {
  constexpr uint64_t kLeastStackBytes = uint64_t{64} << 10;
#if UINTPTR_MAX == UINT32_MAX
  if (options.reserved4 != 0)
    return fail(error, RONDO_INVALID_ARGUMENT, "a reserved field of the options is not 0");
#endif
  if (options.stack_bytes != 0 && options.stack_bytes < kLeastStackBytes) {
    return fail(error, RONDO_INVALID_ARGUMENT, "stack_bytes %" PRIu64 " is below 64 KiB",
                options.stack_bytes);
  }
  if (options.processors != nullptr &&
      (options.core_count == 0 || options.level != RONDO_LEVEL_CHIP))
    return fail(error, RONDO_INVALID_ARGUMENT, "processors is for a chip, and needs a core_count");
  const char* text = platform::environment("RONDO_CORES");
  if (options.core_count != 0 || text == nullptr || text[0] == '\0') return RONDO_OK;
  uint64_t count = 0;
  if (!parse_size(text, &count) || count == 0 || count > platform::kMaxCores) {
    return fail(error, RONDO_INVALID_ARGUMENT, "RONDO_CORES=%.40s is not a number from 1 to %u",
                text, platform::kMaxCores);
  }
  options.core_count = static_cast<uint32_t>(count);
  return RONDO_OK;
}

}  // namespace rondo

#include "onboard/spawn.h"

#include <link.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>

#include "base/checked.h"
#include "onboard/caller.h"
#include "platform.h"

namespace rondo::platform {
namespace {

std::atomic<uint32_t> fork_count{0};

constexpr uint64_t kUsualStackBytes = uint64_t{8} << 20;
constexpr uint64_t kMostDefaultStackBytes = uint64_t{sizeof(void*) == 8 ? 1024 : 16} << 20;
constexpr uint64_t kThreadRecordBytes = uint64_t{32} << 10;  // Also covers the runtime's frames.

uint64_t soft_limit(int resource) {
  rlimit limit{};
  const bool is_set = getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  return is_set ? limit.rlim_cur : UINT64_MAX;
}

// The C library's own default is 2 MiB when the main thread's stack has no limit.
uint64_t default_stack_bytes(const pthread_attr_t& defaults) {
  size_t usual = 0;
  pthread_attr_getstacksize(&defaults, &usual);
  const uint64_t bytes = std::max<uint64_t>(usual, soft_limit(RLIMIT_STACK));
  if (bytes <= kMostDefaultStackBytes) return bytes;
  // Under a limit on address space, stacks must leave most of it to the program.
  return std::clamp(soft_limit(RLIMIT_AS) / 256, kUsualStackBytes, kMostDefaultStackBytes);
}

// The C library takes thread-local variables out of each stack but the main thread's.
uint64_t thread_local_bytes() {
  uint64_t total = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* sum) {
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type == PT_TLS)
            *static_cast<uint64_t*>(sum) += segment.p_memsz + segment.p_align;
        }
        return 0;
      },
      &total);
  return total;
}

}  // namespace

// The C library drops the handler when this library is unloaded.
bool count_forks() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static bool counting = false;
  pthread_once(&once, [] {
    counting = pthread_atfork(nullptr, nullptr,
                              [] { fork_count.fetch_add(1, std::memory_order_relaxed); }) == 0;
  });
  return counting;
}

uint32_t process_epoch() { return fork_count.load(std::memory_order_relaxed); }

int spawn(SystemThread& thread, void* (*body)(void*), void* context, uint64_t stack_bytes) {
  pthread_attr_t attributes;
  if (const int failure = pthread_attr_init(&attributes)) return failure;
  uint64_t wanted = stack_bytes != 0 ? stack_bytes : default_stack_bytes(attributes);
  const uint64_t reserved = thread_local_bytes() + kThreadRecordBytes;
  const uint64_t before = block_own_signals();
  int failure = 0;
  pthread_t created{};
  // A system that commits stacks in advance may refuse a large default, which nobody asked for.
  do {
    const uint64_t bytes = std::min<uint64_t>(saturating_add(wanted, reserved), SIZE_MAX / 2);
    failure = pthread_attr_setstacksize(&attributes, static_cast<size_t>(bytes));
    if (failure == 0) failure = pthread_create(&created, &attributes, body, context);
  } while (failure != 0 && stack_bytes == 0 && (wanted /= 2) >= kUsualStackBytes);
  thread.id = std::bit_cast<uintptr_t>(created);
  set_blocked_signals(before);
  pthread_attr_destroy(&attributes);
  return failure;
}

void join(const SystemThread& thread) {
  pthread_join(std::bit_cast<pthread_t>(thread.id), nullptr);
}

void name_this_thread(const char* name) { prctl(PR_SET_NAME, name); }

}  // namespace rondo::platform

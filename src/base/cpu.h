// Hints to the processor.
#pragma once

#include <cstdint>

#include "base/build.h"

namespace rondo {

inline void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

#if defined(__linux__) && !defined(RONDO_OWN_PORT)
// Tells threads apart without a call.
inline void* thread_pointer() { return __builtin_thread_pointer(); }
#else
namespace platform {
uintptr_t thread_id();
}

// NOLINTNEXTLINE(performance-no-int-to-ptr)
inline void* thread_pointer() { return reinterpret_cast<void*>(platform::thread_id()); }
#endif

// The minimal library prefers the smaller code to these.
inline void prefetch(const void* address) {
  if constexpr (kIsMinimal) return;
  __builtin_prefetch(address);
  asm volatile("");  // GCC drops a loop that only prefetches.
}

inline void prefetch_for_write(const void* address) {
  if constexpr (kIsMinimal) return;
#if defined(__x86_64__)
  // Compilers emit this only under -march, though every x86-64 accepts it.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
  asm volatile("");
#endif
}

}  // namespace rondo

// Hints to the processor.
#pragma once

namespace rondo {

inline void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// Tells threads apart without a call.
inline void* thread_pointer() { return __builtin_thread_pointer(); }

inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // GCC drops a loop that only prefetches.
}

inline void prefetch_for_write(const void* address) {
#if defined(__x86_64__)
  // Compilers emit this only under -march, though every x86-64 accepts it.
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
  asm volatile("");
#endif
}

}  // namespace rondo

// The calls that -fsanitize=thread puts at each memory access. They go to the modelled machine, in
// place of the sanitizer's library. Only one thread really runs, so atomics are plain operations.
#include <cstddef>
#include <utility>

#include "machine.h"

namespace {

// It stands for the pause in a spinning loop, which the compiler does not report.
constexpr uint64_t kLoadNs = 8;

template <class Word, class Change>
Word modify(Word* word, Change change) {
  machine::take_turn();
  machine::access(word, true);
  return std::exchange(*word, static_cast<Word>(change(*word)));
}

template <class Word>
bool compare_exchange(Word* word, Word* expected, Word desired) {
  const Word found = modify(word, [&](Word old) { return old == *expected ? desired : old; });
  return std::exchange(*expected, found) == found;
}

void access_range(const char* first, size_t bytes, bool is_write) {
  for (size_t offset = 0; offset < bytes; offset += 64) machine::access(first + offset, is_write);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names.
#define PLAIN_HOOKS(name)                                                         \
  void __tsan_read##name(void* address) { machine::access(address, false); }      \
  void __tsan_write##name(void* address) { machine::access(address, true); }      \
  void __tsan_unaligned_read##name(void* address) { __tsan_read##name(address); } \
  void __tsan_unaligned_write##name(void* address) { __tsan_write##name(address); }

#define MODIFYING_HOOK(bits, name, result)                                                  \
  uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* word, uint##bits##_t value) { \
    return modify(word, [&]([[maybe_unused]] uint##bits##_t old) { return result; });       \
  }

#define EXCHANGING_HOOK(bits, name)                                             \
  int __tsan_atomic##bits##_compare_exchange_##name(                            \
      uint##bits##_t* word, uint##bits##_t* expected, uint##bits##_t desired) { \
    return compare_exchange(word, expected, desired);                           \
  }

#define ATOMIC_HOOKS(bits)                                                \
  uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t* word) { \
    machine::pass_time(kLoadNs);                                          \
    machine::access(word, false);                                         \
    return *word;                                                         \
  }                                                                       \
  MODIFYING_HOOK(bits, store, value)                                      \
  MODIFYING_HOOK(bits, exchange, value)                                   \
  MODIFYING_HOOK(bits, fetch_add, old + value)                            \
  MODIFYING_HOOK(bits, fetch_sub, old - value)                            \
  MODIFYING_HOOK(bits, fetch_and, old& value)                             \
  MODIFYING_HOOK(bits, fetch_or, old | value)                             \
  EXCHANGING_HOOK(bits, strong)                                           \
  EXCHANGING_HOOK(bits, weak)
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)
ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

void __tsan_read_range(const char* first, size_t bytes) { access_range(first, bytes, false); }
void __tsan_write_range(const char* first, size_t bytes) { access_range(first, bytes, true); }
void __tsan_vptr_update(void** address) { machine::access(address, true); }
void __tsan_atomic_thread_fence() {}
void __tsan_atomic_signal_fence() {}
void __tsan_init() {}

}  // extern "C"

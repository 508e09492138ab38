// RONDO_ASSERT states an invariant of the runtime's own. It is checked in sanitizer builds alone,
// since Rondo never aborts a user's process; elsewhere it is compiled, but not evaluated. Bad input
// gets a status, never an assertion.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace rondo {

#ifdef RONDO_ASSERTS
constexpr bool kChecksInvariants = true;
#else
constexpr bool kChecksInvariants = false;
#endif

[[noreturn, gnu::cold]] inline void break_invariant(const char* text, const char* file, int line) {
  (void)std::fprintf(stderr, "%s:%d: rondo's invariant is broken: %s\n", file, line, text);
  std::abort();
}

}  // namespace rondo

#define RONDO_ASSERT(condition)                                                   \
  do {                                                                            \
    if constexpr (::rondo::kChecksInvariants) {                                   \
      if (!(condition)) ::rondo::break_invariant(#condition, __FILE__, __LINE__); \
    }                                                                             \
  } while (false)

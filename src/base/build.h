// Which library the core is being compiled for. The minimal one has no children, devices,
// diagnostics, lanes, chains of prefix reads or modelled time; saying so here lets the compiler
// drop what only they reach.
#pragma once

namespace rondo {

#ifdef RONDO_MINIMAL_LIBRARY
constexpr bool kIsMinimal = true;
#define RONDO_HOT_INLINE
#else
constexpr bool kIsMinimal = false;
// For what every task passes through. The minimal library prefers the smaller code.
#define RONDO_HOT_INLINE [[gnu::always_inline]]
#endif

// For a pointer to one of those parts.
template <class Part>
constexpr Part* unless_minimal(Part* part) {
  return kIsMinimal ? nullptr : part;
}

}  // namespace rondo

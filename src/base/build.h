// Which library the core is being compiled for. The minimal one has no children, devices,
// diagnostics, lanes, chains of prefix reads or modelled time; saying so here lets the compiler
// drop what only they reach.
//
// The bare one is a minimal one for microcontrollers, where every byte counts and nothing is gained
// by tuning for caches. It replays only if it is built to.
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

#ifdef RONDO_BARE_LIBRARY
constexpr bool kIsBare = true;
static_assert(kIsMinimal);
#else
constexpr bool kIsBare = false;
#endif

#if defined(RONDO_BARE_LIBRARY) && !defined(RONDO_BARE_REPLAY)
constexpr bool kReplays = false;
#else
constexpr bool kReplays = true;
#endif

// For a pointer to one of those parts.
template <class Part>
constexpr Part* unless_minimal(Part* part) {
  return kIsMinimal ? nullptr : part;
}

}  // namespace rondo

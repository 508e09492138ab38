// Which library the core is being compiled for. The minimal one has no children, devices,
// diagnostics, lanes, chains of prefix reads or modelled time; saying so here lets the compiler
// drop what only they reach.
//
// The bare one is a minimal one for microcontrollers, where every byte counts and nothing is gained
// by tuning for caches. It has some features only if it is built with them.
#pragma once

#include <string_view>

namespace rondo {

#ifdef RONDO_MINIMAL_LIBRARY
constexpr bool kIsMinimal = true;
#define RONDO_HOT_INLINE
#else
constexpr bool kIsMinimal = false;
// For what every task passes through. The minimal library prefers the smaller code.
#define RONDO_HOT_INLINE [[gnu::always_inline]]
#endif

#ifdef RONDO_BARE_FEATURES
constexpr bool kIsBare = true;
consteval bool has_feature(std::string_view name) {
  return std::string_view(RONDO_BARE_FEATURES).find(name) != std::string_view::npos;
}
#else
constexpr bool kIsBare = false;
consteval bool has_feature(std::string_view /*name*/) { return true; }
#endif

constexpr bool kNests = has_feature("nesting");
constexpr bool kPolls = has_feature("polling");
constexpr bool kReduces = has_feature("reductions");
constexpr bool kReleases = has_feature("release");
constexpr bool kReplays = has_feature("replay");

// The cores of our own small ports are all alike.
#ifdef RONDO_OWN_PORT
constexpr bool kHasKinds = !kIsBare;
#else
constexpr bool kHasKinds = !kIsMinimal;
#endif

// For a pointer to one of those parts.
template <class Part>
constexpr Part* unless_minimal(Part* part) {
  return kIsMinimal ? nullptr : part;
}

}  // namespace rondo

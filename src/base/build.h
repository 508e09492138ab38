// Which library the core is being compiled for. The minimal one has no children, devices,
// diagnostics, lanes or modelled time; saying so here lets the compiler drop what only they reach.
#pragma once

namespace rondo {

#ifdef RONDO_MINIMAL_LIBRARY
constexpr bool kIsMinimal = true;
#else
constexpr bool kIsMinimal = false;
#endif

// For a pointer to one of those parts.
template <class Part>
constexpr Part* unless_minimal(Part* part) {
  return kIsMinimal ? nullptr : part;
}

}  // namespace rondo

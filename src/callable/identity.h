// Callables' identities, which processes compare.
#pragma once

#include "base/hash.h"

namespace rondo {

// `build` is the hash of a plugin's build id, or kEmptyHash. Never 0.
constexpr uint64_t callable_identity(uint64_t build, const char* name) {
  const uint64_t hash = extend_hash(build, name == nullptr ? "" : name);
  return hash == 0 ? 1 : hash;
}

}  // namespace rondo

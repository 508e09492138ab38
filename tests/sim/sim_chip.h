// Short ways to ask for a modelled chip.
#pragma once

#include "support/harness.h"

namespace harness {

// `members` are those of the JSON object. With no `cores`, the model decides.
inline Chip sim_chip(const std::string& members, uint32_t cores = 0) {
  return Chip({.cores = cores, .platform_options = ("{" + members + "}").c_str()});
}

inline std::string seed_member(int seed) { return "\"seed\": " + std::to_string(seed); }

}  // namespace harness

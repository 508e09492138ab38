// The parts of a call config that are about diagnostics.
#pragma once

#include <rondo/call_config.h>

namespace rondo {

// By bit of rondo_call_config.diagnostics.
inline constexpr const char* kDiagnosticNames[] = {"spans", "swimlane", "deps", "scopes", "args"};

// Whoever keeps a config must copy these.
struct TextField {
  const char* name;
  const char* rondo_call_config::*text;
};

inline constexpr TextField kTextFields[] = {{"output_prefix", &rondo_call_config::output_prefix},
                                            {"dump_tasks", &rondo_call_config::dump_tasks}};

}  // namespace rondo

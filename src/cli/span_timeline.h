// `rondo trace --perfetto`: the spans of all processes on one axis, as Chrome trace JSON.
#pragma once

#include "cli/span_log.h"

namespace rondo::cli {

// Hands the text to `write` piece by piece.
void write_timeline(std::vector<Span> spans, const std::function<void(std::string_view)>& write);

}  // namespace rondo::cli

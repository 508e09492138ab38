// The one way by which a span reaches the process's log. Any thread.
#pragma once

#include <rondo/trace.h>

#include <string_view>

#include "base/status.h"
#include "files.h"

namespace rondo::trace {

class TimeLimit;

// Built in order: the name, the times, then any attributes.
class SpanLine {
 public:
  // A pipe takes this much in one piece.
  static constexpr size_t kMostBytes = 4096;

  SpanLine(uint64_t thread, uint64_t invocation, uint64_t identity, uint32_t depth);

  SpanLine& raw(std::string_view text);
  // Percent-encodes what would break the line, and the bytes in `also`.
  SpanLine& encoded(std::string_view text, std::string_view also = {});
  SpanLine& attribute(std::string_view key, uint64_t value);
  SpanLine& attribute(std::string_view key, std::string_view value);

  // Throws OutOfTime if stderr takes nothing until `limit`, which may be null, is reached.
  Status emit(TimeLimit* limit, rondo_error* error);

 private:
  SpanLine& number(uint64_t value);

  char text_[kMostBytes + 1];
  size_t length_ = 0;  // Counts what did not fit, too.
};

using platform::system_process_id;
using platform::system_thread_id;

// The C surface gives the meanings.
Status set_log_callback(rondo_log_fn log, void* user_data, void (*release)(void*));
Status emit_callers_span(const rondo_span* given, rondo_error* error);

}  // namespace rondo::trace

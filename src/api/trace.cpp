#include <rondo/trace.h>

#include "parts.h"
#include "trace/span_log.h"
#include "trace/span_names.h"

rondo_status rondo_log_set_callback(rondo_log_fn log, void* user_data,
                                    void (*release)(void* user_data)) {
  if (rondo::platform::kHasFiles) return rondo::trace::set_log_callback(log, user_data, release);
  if (release != nullptr) rondo::platform::call_release(release, user_data);
  return RONDO_UNSUPPORTED;
}

uint64_t rondo_span_now_ns(void) { return rondo::platform::now_ns(); }

rondo_status rondo_span_emit(const rondo_span* span, rondo_error* error) {
  if (rondo::platform::kHasFiles) return rondo::trace::emit_callers_span(span, error);
  return rondo::fail(error, RONDO_UNSUPPORTED, "this build writes no diagnostics");
}

const char* rondo_span_name(const char* key) {
  return !rondo::platform::kHasFiles || key == nullptr ? nullptr
                                                       : rondo::trace::span_name_of_key(key);
}

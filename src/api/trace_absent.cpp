// Stands in for api/trace.cpp.
#include <rondo/trace.h>

#include "platform.h"

rondo_status rondo_log_set_callback(rondo_log_fn /*log*/, void* user_data,
                                    void (*release)(void* user_data)) {
  if (release != nullptr) release(user_data);
  return RONDO_UNSUPPORTED;
}

uint64_t rondo_span_now_ns(void) { return rondo::platform::now_ns(); }

rondo_status rondo_span_emit(const rondo_span* /*span*/, rondo_error* error) {
  return rondo::fail(error, RONDO_UNSUPPORTED, "this build writes no diagnostics");
}

const char* rondo_span_name(const char* /*key*/) { return nullptr; }

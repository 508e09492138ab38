// Stands in for api/config_json.cpp.
#include <rondo/config_json.h>

#include "base/status.h"

namespace {

rondo::Status refuse(rondo_error* error) {
  return rondo::fail(error, RONDO_UNSUPPORTED, "this build reads and writes no JSON");
}

}  // namespace

rondo_status rondo_call_config_from_json(const char* /*text*/, size_t /*text_bytes*/,
                                         const char* /*name*/, rondo_call_config** out,
                                         rondo_error* error) {
  if (out != nullptr) *out = nullptr;
  return refuse(error);
}

void rondo_call_config_destroy(rondo_call_config* /*config*/) {}

rondo_status rondo_call_config_to_json(const rondo_call_config* /*config*/, char* buffer,
                                       size_t capacity_bytes, size_t* out_length,
                                       rondo_error* error) {
  if (out_length != nullptr) *out_length = 0;
  if (buffer != nullptr && capacity_bytes != 0) buffer[0] = '\0';
  return refuse(error);
}

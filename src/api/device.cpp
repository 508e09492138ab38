#include "api/handles.h"
#include "base/sized_struct.h"

rondo_status rondo_device_describe(uint32_t ordinal, rondo_device_info* out, rondo_error* error) {
  if (out == nullptr) return rondo::refuse_null("out", error);
  RONDO_TRY(rondo::check_struct_size(out->struct_size, "rondo_device_info", error));
  if (!rondo::platform::kHasDevices)
    return rondo::fail(error, RONDO_UNSUPPORTED, "this build drives no devices");
  rondo_device_info whole{};
  RONDO_TRY(rondo::describe_device(ordinal, whole, error));
  rondo::write_sized(whole, out);
  return rondo::succeed(error);
}

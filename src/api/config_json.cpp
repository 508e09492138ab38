#include <rondo/config_json.h>

#include "base/sized_struct.h"
#include "config/config_json.h"
#include "config/diagnostics.h"
#include "parts.h"
#include "platform.h"

namespace {

// The config comes first, so that the caller's pointer is also a pointer to the whole.
struct OwnedConfig {
  rondo_call_config config{};
  uint64_t run_scalars[RONDO_MAX_SCALARS] = {};
  rondo::Array<char> texts[std::size(rondo::kTextFields)];
};
static_assert(std::is_standard_layout_v<OwnedConfig>);

rondo::Status out_of_memory(rondo_error* error) {
  return rondo::fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a config");
}

}  // namespace

rondo_status rondo_call_config_from_json(const char* text, size_t text_bytes, const char* name,
                                         rondo_call_config** out, rondo_error* error) {
  if (out == nullptr) return rondo::fail(error, RONDO_INVALID_ARGUMENT, "out is NULL");
  *out = nullptr;
  if (!rondo::platform::kHasJson) return rondo::refuse_json(error);
  if (text == nullptr && text_bytes != 0) {
    return rondo::fail(error, RONDO_INVALID_ARGUMENT, "text is NULL");
  }
  const rondo::Allocator allocator = rondo::platform::system_allocator();
  rondo::json::Document document;
  RONDO_TRY(
      document.parse(allocator, {text, text_bytes}, name == nullptr ? "config" : name, error));

  auto* created = allocator.create<OwnedConfig>();
  if (created == nullptr) return out_of_memory(error);
  std::unique_ptr<rondo_call_config, decltype(&rondo_call_config_destroy)> config(
      &created->config, rondo_call_config_destroy);
  RONDO_TRY(rondo::read_config(document.root(), *config, created->run_scalars, error));
  for (size_t index = 0; index < std::size(created->texts); ++index) {
    const char*& field = created->config.*rondo::kTextFields[index].text;
    if (field == nullptr) continue;
    if (!rondo::copy_text(allocator, field, created->texts[index])) return out_of_memory(error);
    field = created->texts[index].data();
  }
  *out = config.release();
  return rondo::succeed(error);
}

void rondo_call_config_destroy(rondo_call_config* config) {
  if (!rondo::platform::kHasJson) return;
  rondo::platform::system_allocator().destroy(reinterpret_cast<OwnedConfig*>(config));
}

rondo_status rondo_call_config_to_json(const rondo_call_config* config, char* buffer,
                                       size_t capacity_bytes, size_t* out_length,
                                       rondo_error* error) {
  if (out_length != nullptr) *out_length = 0;
  if (capacity_bytes != 0) {
    if (buffer == nullptr) return rondo::fail(error, RONDO_INVALID_ARGUMENT, "buffer is NULL");
    buffer[0] = '\0';
  }
  if (!rondo::platform::kHasJson) return rondo::refuse_json(error);
  rondo_call_config current;
  RONDO_TRY(rondo::read_sized(config, current, "rondo_call_config", error));
  rondo::json::Writer writer({buffer, capacity_bytes});
  RONDO_TRY(rondo::write_config(current, writer, error));

  const size_t length = writer.length();
  if (out_length != nullptr) *out_length = length;
  if (buffer == nullptr) return rondo::succeed(error);
  if (length >= capacity_bytes) {
    if (capacity_bytes != 0) buffer[0] = '\0';
    return rondo::fail(error, RONDO_INVALID_ARGUMENT,
                       "the JSON needs %zu bytes, and the buffer has %zu", length + 1,
                       capacity_bytes);
  }
  buffer[length] = '\0';
  return rondo::succeed(error);
}

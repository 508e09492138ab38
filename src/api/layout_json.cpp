// Apart from layout.cpp, so that a static link that reads no JSON needs no cJSON.
#include "mesh/layout_json.h"

#include "api/mesh_checks.h"
#include "parts.h"

using namespace rondo;

rondo_status rondo_layout_to_json(const rondo_layout* layout, char* buffer, size_t capacity_bytes,
                                  rondo_error* error) {
  if (!platform::kHasJson) return refuse_json(error);
  RONDO_TRY(check_given_layout(layout, error));
  char text[RONDO_LAYOUT_JSON_BYTES] = {};
  json::Writer writer(text);
  write_layout(*layout, writer);
  const size_t bytes = writer.length() + 1;
  RONDO_TRY(check_room(buffer, capacity_bytes, static_cast<int64_t>(bytes), error));
  std::copy_n(text, bytes, buffer);
  return succeed(error);
}

rondo_status rondo_layout_from_json(rondo_layout* out, const char* text, size_t text_bytes,
                                    rondo_error* error) {
  if (!platform::kHasJson) return refuse_json(error);
  RONDO_TRY(check_given(out, "out", error));
  RONDO_TRY(check_given(text, "text", error));
  json::Document document;
  RONDO_TRY(document.parse(platform::system_allocator(), {text, text_bytes}, "layout", error));
  RONDO_TRY(read_layout(document.root(), *out, error));
  return succeed(error);
}

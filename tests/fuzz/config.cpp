// Any text is refused with its place, or is a config that survives being written and read again.
#include <cassert>

#include "cli/config_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace rondo::cli;
  rondo_call_config* config = nullptr;
  rondo_error error;
  if (rondo_call_config_from_json(reinterpret_cast<const char*>(data), size, "f", &config,
                                  &error) != RONDO_OK) {
    assert(config == nullptr && std::string_view(error.message).starts_with("f:"));
    return 0;
  }
  const std::string written = format_config(*Config(config));
  assert(format_config(*parse_config(written, "written")) == written);
  return 0;
}

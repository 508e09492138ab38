// Call configs, read and written through the C surface.
#pragma once

#include <rondo/config_json.h>

#include <memory>
#include <string>
#include <string_view>

#include "cli/failure.h"

namespace rondo::cli {

struct ConfigDeleter {
  void operator()(rondo_call_config* config) const { rondo_call_config_destroy(config); }
};
using Config = std::unique_ptr<rondo_call_config, ConfigDeleter>;

inline Config parse_config(std::string_view text, const std::string& name) {
  rondo_call_config* config = nullptr;
  check(rondo_call_config_from_json, text.data(), text.size(), name.c_str(), &config);
  return Config(config);
}

inline std::string format_config(const rondo_call_config& config) {
  size_t length = 0;
  check(rondo_call_config_to_json, &config, nullptr, 0, &length);
  std::string text(length, '\0');
  check(rondo_call_config_to_json, &config, text.data(), length + 1, nullptr);
  return text;
}

}  // namespace rondo::cli

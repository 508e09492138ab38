// The parts that a build may leave out, as rondo_add_port() has chosen them. The core compiles no
// file of a missing part, and refuses a call that needs one with RONDO_UNSUPPORTED.
#pragma once

#ifndef RONDO_LEFT_OUT
#define RONDO_LEFT_OUT ""  // The names of those parts.
#endif

#include <string_view>

namespace rondo::platform {

consteval bool has_part(std::string_view part) {
  return std::string_view(RONDO_LEFT_OUT).find(part) == std::string_view::npos;
}

// These need the port to define the functions of a header.
constexpr bool kHasLoader = has_part("loader");        // loader.h, for plugins.
constexpr bool kHasFiles = has_part("files");          // files.h, for diagnostics.
constexpr bool kHasProcesses = has_part("processes");  // processes.h, for hosts and pods.
constexpr bool kHasDevices = has_part("devices");      // devices.h, for accelerators.
// These need a library.
constexpr bool kHasJson = has_part("json");        // text.h, over cJSON.
constexpr bool kHasForeign = has_part("foreign");  // foreign.h, over libffi.

}  // namespace rondo::platform

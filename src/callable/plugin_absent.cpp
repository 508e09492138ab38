// Stands in for callable/plugin.cpp. No plugin ever opens, so none is asked anything.
#include "callable/plugin.h"

namespace rondo {

Plugin::~Plugin() {}  // NOLINT(modernize-use-equals-default): that would ask to change the header.

Status Plugin::open(const char* /*path*/, rondo_error* error) {
  return fail(error, RONDO_UNSUPPORTED, "this build loads no plugins");
}

Status Plugin::resolve(const char* /*name*/, const rondo_callable_desc** /*out*/,
                       rondo_error* error) {
  return open(nullptr, error);
}

const rondo_callable_desc* Plugin::listed(uint32_t /*index*/) const { return nullptr; }

uint64_t Plugin::identity(const char* /*name*/) const { return 0; }

Status blame_plugin(const char* path, Status status, rondo_error* error) {
  return prefix(error, status, "plugin \"%.200s\": ", path);
}

}  // namespace rondo

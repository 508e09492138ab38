#include <rondo/plugin_host.h>

#include "api/handles.h"
#include "base/sized_struct.h"
#include "callable/plugin.h"
#include "parts.h"
#include "platform.h"

struct rondo_plugin {
  rondo::Plugin file;
  uint32_t callable_count = 0;
};

namespace rondo {
namespace {

template <class T>
Status check_output(const T* out, const char* name, rondo_error* error) {
  if (out == nullptr) return refuse_null("out", error);
  return check_struct_size(out->struct_size, name, error);
}

Status read_listed(const rondo_plugin* plugin, uint32_t index, rondo_callable_desc& out,
                   rondo_error* error) {
  if (plugin == nullptr) return refuse_null("plugin", error);
  if (index >= plugin->callable_count) {
    return fail(error, RONDO_INVALID_ARGUMENT, "no callable %u: the plugin lists %u", index,
                plugin->callable_count);
  }
  return read_sized(plugin->file.listed(index), out, "rondo_callable_desc", error);
}

}  // namespace
}  // namespace rondo

using rondo::fail;
using rondo::refuse_null;

uint64_t rondo_callable_identity(const rondo_callable* callable) {
  return callable == nullptr ? 0 : rondo::unwrap(callable)->callable.identity();
}

rondo_status rondo_plugin_open(const char* path, uint32_t flags, rondo_plugin** out,
                               rondo_error* error) {
  if (out == nullptr) return refuse_null("out", error);
  *out = nullptr;
  if (path == nullptr) return refuse_null("path", error);
  if (flags != 0) return fail(error, RONDO_INVALID_ARGUMENT, "unknown flags 0x%x", flags);
  if (!rondo::platform::kHasLoader) return rondo::Plugin().open(path, error);  // To be refused.

  auto* plugin = rondo::platform::system_allocator().create<rondo_plugin>();
  if (plugin == nullptr) return fail(error, RONDO_OUT_OF_MEMORY, "out of memory for a plugin");
  const rondo_status status = plugin->file.open(path, error);
  if (status != RONDO_OK) {
    rondo_plugin_close(plugin);
    return rondo::blame_plugin(path, status, error);
  }
  while (plugin->file.listed(plugin->callable_count) != nullptr) ++plugin->callable_count;
  *out = plugin;
  return rondo::succeed(error);
}

void rondo_plugin_close(rondo_plugin* plugin) {
  rondo::platform::system_allocator().destroy(plugin);
}

uint32_t rondo_plugin_callable_count(const rondo_plugin* plugin) {
  return plugin == nullptr ? 0 : plugin->callable_count;
}

rondo_status rondo_plugin_callable(const rondo_plugin* plugin, uint32_t index,
                                   rondo_callable_desc* out, uint64_t* identity,
                                   rondo_error* error) {
  if (!rondo::platform::kHasLoader) return refuse_null("plugin", error);  // None can be open.
  RONDO_TRY(rondo::check_output(out, "rondo_callable_desc", error));
  rondo_callable_desc desc;
  RONDO_TRY(rondo::read_listed(plugin, index, desc, error));
  rondo::write_sized(desc, out);
  if (identity != nullptr) *identity = plugin->file.identity(desc.name);
  return rondo::succeed(error);
}

rondo_status rondo_plugin_kernel(const rondo_plugin* plugin, uint32_t callable_index,
                                 uint32_t kernel_index, rondo_kernel_desc* out,
                                 rondo_error* error) {
  if (!rondo::platform::kHasLoader) return refuse_null("plugin", error);  // None can be open.
  RONDO_TRY(rondo::check_output(out, "rondo_kernel_desc", error));
  rondo_callable_desc callable;
  RONDO_TRY(rondo::read_listed(plugin, callable_index, callable, error));
  if (kernel_index >= callable.kernel_count || callable.kernels == nullptr) {
    return fail(error, RONDO_INVALID_ARGUMENT, "callable %u has no kernel %u", callable_index,
                kernel_index);
  }
  rondo_kernel_desc kernel;
  RONDO_TRY(rondo::read_kernel(callable, kernel_index, kernel, error));
  rondo::write_sized(kernel, out);
  return rondo::succeed(error);
}

// One hold on a plugin's file. The loader counts the holds, so the file stays until the last ends.
#pragma once

#include <rondo/api.h>

#include "base/status.h"

namespace rondo {

class Plugin {
 public:
  Plugin() = default;
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  ~Plugin();

  // Loads the file, and checks that this runtime can serve it.
  Status open(const char* path, rondo_error* error);

  // Points the plugin's calls at this runtime for as long as the hold lasts, and asks it for
  // `name`. At most once a hold.
  Status resolve(const char* name, const rondo_callable_desc** out, rondo_error* error);

  // Null past the end. A plugin with a handwritten entry point lists nothing.
  [[nodiscard]] const rondo_callable_desc* listed(uint32_t index) const;
  [[nodiscard]] uint64_t identity(const char* name) const;

 private:
  // Inline, so that a build without a loader has no code for them.
  inline Status find_entry(rondo_error* error);
  inline Status attach(rondo_error* error);
  inline Status refuse_name(const char* name, rondo_error* error) const;

  void* library_ = nullptr;
  rondo_plugin_fn entry_ = nullptr;
  const rondo_callable_desc* (*list_)(uint32_t) = nullptr;
  rondo_plugin_link* link_ = nullptr;  // Null unless it was built with <rondo/plugin.h>.
  bool attached_ = false;
  uint64_t build_ = 0;
};

// Puts the plugin's path before the message of a failure, and returns `status`.
Status blame_plugin(const char* path, Status status, rondo_error* error);

}  // namespace rondo

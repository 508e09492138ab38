// Keeps a loaded plugin apart from its file.
//
// The loader maps a file, so `cp` onto it changes the code of a running program, and drops the
// pages that the loader has relocated. A plugin is therefore loaded as usual, which keeps $ORIGIN,
// debuggers and dladdr() working, and its pages are then swapped for private copies.
#pragma once

#include "base/process_list.h"
#include "base/status.h"

namespace rondo::platform {

// Holds the lock on the list of such plugins, so that nobody uses one while it is being copied.
class LoadedCopies {
 public:
  LoadedCopies();  // Forgets those that have been unloaded.

  // As dlopen(). A library that was loaded already is in use, and is left as it is.
  void* load(const char* name);

  // The loader takes a file that was overwritten for the library that it has, and this refuses it.
  Status check_unchanged(void* library, const char* path, rondo_error* error) const;

 private:
  struct Copy;

  template <class Predicate>
  void forget(Predicate is_gone);

  ProcessList<Copy> copies_;
};

}  // namespace rondo::platform

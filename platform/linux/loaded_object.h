// What the loader knows of a library that it has loaded.
#pragma once

#include <span>
#include <string_view>

#include "linux/elf_file.h"

namespace rondo::platform {

struct LoadedObject {
  const char* path = "";
  uintptr_t base = 0;
  std::span<const Segment> segments;
};

// The one that holds the address. It has no segments if there is none.
LoadedObject find_object(const void* address);

const link_map& loaded_object(void* library);

// Of the symbols that it defines and needs, each with its terminator.
std::string_view symbol_names(const link_map& object);
bool has_name(std::string_view names, const char* name);

}  // namespace rondo::platform

#include "linux/loaded_object.h"

#include <dlfcn.h>

#include <cstring>

namespace rondo::platform {

LoadedObject find_object(const void* address) {
  struct Search {
    uintptr_t address;
    LoadedObject found;
  } search{reinterpret_cast<uintptr_t>(address), {}};
  const auto visit = [](dl_phdr_info* object, size_t /*size*/, void* context) {
    auto& self = *static_cast<Search*>(context);
    const std::span<const Segment> segments(object->dlpi_phdr, object->dlpi_phnum);
    for (const Segment& segment : segments) {
      const uintptr_t offset = self.address - object->dlpi_addr - segment.p_vaddr;
      if (segment.p_type != PT_LOAD || offset >= segment.p_memsz) continue;
      self.found = {object->dlpi_name, object->dlpi_addr, segments};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

const link_map& loaded_object(void* library) {
  link_map* object = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&object));
  return *object;
}

std::string_view symbol_names(const link_map& object) {
  uintptr_t address = 0;
  size_t size = 0;
  for (const ElfW(Dyn)* entry = object.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) address = entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
  }
  // Some loaders relocate this entry, and some do not.
  if (address < object.l_addr) address += object.l_addr;
  return {reinterpret_cast<const char*>(address), size};
}

// The linker may store a name as the end of a longer one.
bool has_name(std::string_view names, const char* name) {
  return memmem(names.data(), names.size(), name, std::strlen(name) + 1) != nullptr;
}

}  // namespace rondo::platform

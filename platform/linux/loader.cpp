#include "loader.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <utility>

#include "base/checked.h"
#include "base/hash.h"
#include "linux/elf_file.h"

namespace rondo::platform {
namespace {

Status explain_loader(const char* path, rondo_error* error) {
  const char* reason = dlerror();  // NOLINT(concurrency-mt-unsafe): its state is per thread.
  if (reason == nullptr) reason = "the loader gave no reason";
  const size_t length = std::strlen(path);
  if (std::strncmp(reason, path, length) == 0 && std::strncmp(reason + length, ": ", 2) == 0) {
    reason += length + 2;
  }
  if (std::strstr(reason, ": rondo_") != nullptr) {
    return fail(error, RONDO_NOT_FOUND, "%s; build it with <rondo/plugin.h> and -DRONDO_PLUGIN=1",
                reason);
  }
  // The loader has no error codes. After check_plugin_file, what is left is nearly always a file,
  // symbol or symbol version that it could not find.
  return fail(error, RONDO_NOT_FOUND, "%s", reason);
}

std::string_view find_build_id(const char* notes, const Segment& segment) {
  const uint64_t alignment = segment.p_align == 8 ? 8 : 4;
  ElfW(Nhdr) note{};
  for (uint64_t at = 0; at + sizeof note <= segment.p_filesz;) {
    std::memcpy(&note, notes + at, sizeof note);
    const uint64_t name = at + sizeof note;
    const uint64_t content = align_up(name + note.n_namesz, alignment);
    if (content + note.n_descsz > segment.p_filesz) break;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
        std::memcmp(notes + name, "GNU", sizeof "GNU") == 0) {
      return {notes + content, note.n_descsz};
    }
    at = align_up(content + note.n_descsz, alignment);
  }
  return {};
}

struct Search {
  uintptr_t address = 0;
  const char* path = "";
  std::string_view build_id;
};

int visit_object(dl_phdr_info* object, size_t /*size*/, void* context) {
  auto& search = *static_cast<Search*>(context);
  const std::span<const Segment> segments(object->dlpi_phdr, object->dlpi_phnum);
  bool holds = false;
  for (const Segment& segment : segments) {
    const uintptr_t offset = search.address - object->dlpi_addr - segment.p_vaddr;
    holds = holds || (segment.p_type == PT_LOAD && offset < segment.p_memsz);
  }
  if (!holds) return 0;
  search.path = object->dlpi_name;
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_NOTE || !search.build_id.empty()) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    const auto* notes = reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
    search.build_id = find_build_id(notes, segment);
  }
  return 1;
}

const link_map& loaded_object(void* library) {
  link_map* object = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&object));
  return *object;
}

// The loader knows a library first by its name, and only then by its file. This is a name for
// `path` that no earlier file there has had: the inode, in binary, spelt as "/" and "./". While a
// file is loaded its inode is not reused.
bool name_by_inode(const char* path, char (&out)[PATH_MAX]) {
  struct stat about {};
  const char* slash = std::strrchr(path, '/');
  if (slash == nullptr || stat(path, &about) != 0) return false;
  char digits[2 * 64 + 1] = "";
  char* end = digits;
  for (uint64_t bits = about.st_ino; bits != 0; bits >>= 1)
    end = stpcpy(end, bits % 2 ? "./" : "/");
  return std::snprintf(out, sizeof out, "%.*s/%s%s", static_cast<int>(slash - path), path, digits,
                       slash + 1) < PATH_MAX;
}

// Whether `library`, which the loader gave for a path, is the file that `name` stands for.
bool is_same_file(void* library, const char* name) {
  void* current = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (current != nullptr) dlclose(current);
  return current == library;
}

// An earlier build stays loaded while it is in use, and for good if it has unique symbols or
// thread-local objects. The loader then answers with that, whatever lies at the path now.
Status replace_if_rebuilt(const char* path, void*& library, rondo_error* error) {
  if (std::strchr(path, '/') == nullptr) path = loaded_object(library).l_name;
  char name[PATH_MAX];
  if (!name_by_inode(path, name) || is_same_file(library, name)) return RONDO_OK;
  dlclose(std::exchange(library, nullptr));
  RONDO_TRY(check_plugin_file(name, error));
  RONDO_TRY(check_no_unique_variables(name, error));
  library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  return library == nullptr ? explain_loader(name, error) : RONDO_OK;
}

// Unloading a library under its threads, or under a destructor that it has left with ours, is a
// crash. OpenMP's libraries never join theirs. So those that can do either stay loaded.
class ThreadedLibraries {
 public:
  void keep_among(void* library, bool is_plugin) {
    const link_map& object = loaded_object(library);
    if (count_ == seen_.size() || std::ranges::count(seen_, &object) != 0) return;
    seen_[count_++] = &object;
    const std::string_view names = symbol_names(object);
    if (has_name(names, "pthread_create") || has_name(names, "thrd_create") ||
        (!is_plugin && has_name(names, "pthread_key_create"))) {
      if (void* kept = dlopen(object.l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        dlclose(kept);
      return;  // It keeps its own dependencies.
    }
    for (const ElfW(Dyn)* entry = object.l_ld; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag != DT_NEEDED) continue;
      if (void* needed = dlopen(names.data() + entry->d_un.d_val, RTLD_LAZY | RTLD_NOLOAD)) {
        keep_among(needed, false);
        dlclose(needed);
      }
    }
  }

 private:
  static std::string_view symbol_names(const link_map& object) {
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
  static bool has_name(std::string_view names, const char* name) {
    return memmem(names.data(), names.size(), name, std::strlen(name) + 1) != nullptr;
  }

  std::array<const link_map*, 256> seen_{};
  size_t count_ = 0;
};

}  // namespace

Status open_library(const char* path, void** out, rondo_error* error) {
  // The loader knows a library by its name, so a relative one would outlive a change of directory.
  char absolute[PATH_MAX];
  const bool bare = std::strchr(path, '/') == nullptr;
  if (realpath(path, absolute) != nullptr) {
    RONDO_TRY(check_plugin_file(absolute, error));
    path = absolute;
  } else if (!bare) {
    // A deleted or anonymous file that is open as /proc/self/fd/N has no real path.
    RONDO_TRY(check_plugin_file(path, error));
  }
  *out = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (*out == nullptr) return explain_loader(path, error);
  RONDO_TRY(replace_if_rebuilt(path, *out, error));
  ThreadedLibraries().keep_among(*out, true);
  return RONDO_OK;
}

void close_library(void* library) { dlclose(library); }

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

Status hash_build(const void* symbol, uint64_t* out, rondo_error* error) {
  Search search;
  search.address = reinterpret_cast<uintptr_t>(symbol);
  dl_iterate_phdr(visit_object, &search);
  if (search.build_id.empty()) return hash_plugin_file(search.path, out, error);
  *out = extend_hash(kEmptyHash, search.build_id);
  return RONDO_OK;
}

}  // namespace rondo::platform

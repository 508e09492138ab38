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
#include "linux/loaded_copies.h"
#include "linux/loaded_object.h"
#include "onboard/spawn.h"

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
Status replace_if_rebuilt(const char* path, LoadedCopies& copies, void*& library,
                          rondo_error* error) {
  if (std::strchr(path, '/') == nullptr) path = loaded_object(library).l_name;
  char name[PATH_MAX];
  if (!name_by_inode(path, name)) return RONDO_OK;
  if (is_same_file(library, name)) return copies.check_unchanged(library, name, error);
  dlclose(std::exchange(library, nullptr));
  RONDO_TRY(check_plugin_file(name, error));
  RONDO_TRY(check_no_unique_variables(name, error));
  library = copies.load(name);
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
  if (!count_forks()) return fail(error, RONDO_OUT_OF_MEMORY, "no memory to watch for forks");
  LoadedCopies copies;
  *out = copies.load(path);
  if (*out == nullptr) return explain_loader(path, error);
  RONDO_TRY(replace_if_rebuilt(path, copies, *out, error));
  ThreadedLibraries().keep_among(*out, true);
  return RONDO_OK;
}

void close_library(void* library) {
  dlclose(library);
  const LoadedCopies lets_go_of_its_file;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

Status hash_build(const void* symbol, uint64_t* out, rondo_error* error) {
  const LoadedObject object = find_object(symbol);
  std::string_view build_id;
  for (const Segment& segment : object.segments) {
    if (segment.p_type != PT_NOTE || !build_id.empty()) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    build_id = find_build_id(reinterpret_cast<const char*>(object.base + segment.p_vaddr), segment);
  }
  if (build_id.empty()) return hash_plugin_file(object.path, out, error);
  *out = extend_hash(kEmptyHash, build_id);
  return RONDO_OK;
}

}  // namespace rondo::platform

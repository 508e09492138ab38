#include "callable/plugin_library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <span>

#include "base/checked.h"
#include "callable/identity.h"

// The linker's name for the ELF header of the file that this code ends up in.
[[gnu::visibility("hidden")]] extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

namespace rondo {
namespace {

using Segment = ElfW(Phdr);

class File {
 public:
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  explicit File(const char* path) : descriptor_(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  [[nodiscard]] bool describe(struct stat& out) const {
    return descriptor_ >= 0 && fstat(descriptor_, &out) == 0;
  }

  [[nodiscard]] bool read(void* out, size_t bytes, uint64_t offset) const {
    return pread(descriptor_, out, bytes, static_cast<off_t>(offset)) ==
           static_cast<ssize_t>(bytes);
  }

 private:
  int descriptor_;
};

Status fail_with_errno(rondo_error* error) {
  if (errno == ENOENT || errno == ENOTDIR) return fail(error, RONDO_NOT_FOUND, "no such file");
  return fail(error, RONDO_IO_ERROR, "cannot read the file: %m");
}

// The loader maps segments without looking, so a half-copied file would end the process in SIGBUS.
Status check_file(const char* path, rondo_error* error) {
  const File file(path);
  struct stat about {};
  if (!file.describe(about)) return fail_with_errno(error);
  if (!S_ISREG(about.st_mode)) return fail(error, RONDO_INVALID_ARGUMENT, "not a regular file");

  ElfW(Ehdr) header{};
  if (!file.read(&header, sizeof header, 0) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    return fail(error, RONDO_INVALID_ARGUMENT, "not a shared object");
  }
  if (header.e_ident[EI_CLASS] != own_header.e_ident[EI_CLASS] ||
      header.e_machine != own_header.e_machine) {
    return fail(error, RONDO_UNSUPPORTED, "built for another kind of processor");
  }
  if (header.e_type != ET_DYN) return fail(error, RONDO_INVALID_ARGUMENT, "not a shared object");
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    Segment segment{};
    if (!file.read(&segment, sizeof segment, header.e_phoff + i * sizeof segment) ||
        (segment.p_type == PT_LOAD && saturating_add(segment.p_offset, segment.p_filesz) >
                                          static_cast<uint64_t>(about.st_size))) {
      return fail(error, RONDO_INVALID_ARGUMENT, "the file is truncated");
    }
  }
  return RONDO_OK;
}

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
  // The loader has no error codes. After check_file, what is left is nearly always a file, symbol
  // or symbol version that it could not find.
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

Status hash_file(const char* path, uint64_t* out, rondo_error* error) {
  const File file(path);
  struct stat about {};
  if (!file.describe(about)) return fail_with_errno(error);
  const auto size = static_cast<uint64_t>(about.st_size);
  char block[4096];
  *out = kEmptyHash;
  for (uint64_t at = 0; at < size; at += sizeof block) {
    const size_t bytes = size - at < sizeof block ? static_cast<size_t>(size - at) : sizeof block;
    if (!file.read(block, bytes, at)) return fail(error, RONDO_IO_ERROR, "cannot read the file");
    *out = extend_hash(*out, {block, bytes});
  }
  return RONDO_OK;
}

}  // namespace

Status open_library(const char* path, void** out, rondo_error* error) {
  // The loader knows a library by its name, so a relative one would outlive a change of directory.
  char absolute[PATH_MAX];
  const bool bare = std::strchr(path, '/') == nullptr;
  if (realpath(path, absolute) != nullptr) {
    RONDO_TRY(check_file(absolute, error));
    path = absolute;
  } else if (!bare) {
    // A deleted or anonymous file that is open as /proc/self/fd/N has no real path.
    RONDO_TRY(check_file(path, error));
  }
  *out = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  return *out == nullptr ? explain_loader(path, error) : RONDO_OK;
}

void close_library(void* library) { dlclose(library); }

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

Status hash_build(const void* symbol, uint64_t* out, rondo_error* error) {
  Search search;
  search.address = reinterpret_cast<uintptr_t>(symbol);
  dl_iterate_phdr(visit_object, &search);
  if (search.build_id.empty()) return hash_file(search.path, out, error);
  *out = extend_hash(kEmptyHash, search.build_id);
  return RONDO_OK;
}

}  // namespace rondo

#include "linux/elf_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/checked.h"
#include "base/hash.h"

// The linker's name for the ELF header of the file that this code ends up in.
[[gnu::visibility("hidden")]] extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

namespace rondo::platform {
namespace {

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

  // Up to `bytes`, as the file has them.
  void read_some(void* out, size_t bytes, uint64_t offset) const {
    [[maybe_unused]] const ssize_t count =
        pread(descriptor_, out, bytes, static_cast<off_t>(offset));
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

// By the mangled name: a variable of namespace std or __gnu_cxx, its guard, or a function's static.
bool is_standard_variable(std::string_view name) {
  for (const std::string_view lead : {"_Z", "GV", "Z", "N", "K"}) {
    if (name.starts_with(lead)) name.remove_prefix(lead.size());
  }
  return std::ranges::any_of(std::array{"St", "Ss", "Sb", "9__gnu_cxx"},
                             [&](const char* space) { return name.starts_with(space); });
}

}  // namespace

// The loader maps segments without looking, so a half-copied file would end the process in SIGBUS.
Status check_plugin_file(const char* path, rondo_error* error) {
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

Status check_no_unique_variables(const char* path, rondo_error* error) {
  const File file(path);
  ElfW(Ehdr) header{};
  const auto read_section = [&](uint64_t index, ElfW(Shdr) & out) {
    return index < header.e_shnum &&
           file.read(&out, sizeof out, header.e_shoff + index * sizeof out);
  };
  if (!file.read(&header, sizeof header, 0)) return fail_with_errno(error);
  ElfW(Shdr) symbols{};
  ElfW(Shdr) names{};
  for (uint64_t index = 0; symbols.sh_type != SHT_DYNSYM; ++index) {
    if (!read_section(index, symbols)) return RONDO_OK;
  }
  if (!read_section(symbols.sh_link, names)) return RONDO_OK;
  ElfW(Sym) symbol{};
  for (uint64_t at = 0;
       at < symbols.sh_size && file.read(&symbol, sizeof symbol, symbols.sh_offset + at);
       at += sizeof symbol) {
    if (ELF32_ST_BIND(symbol.st_info) != STB_GNU_UNIQUE) continue;  // The same for 64 bits.
    char name[128] = "";
    file.read_some(name, sizeof name - 1, names.sh_offset + symbol.st_name);
    if (is_standard_variable(name)) continue;
    return fail(error, RONDO_INVALID_STATE,
                "an earlier build of it is still loaded, and this one would share that one's "
                "variable %s; build it with -fno-gnu-unique, or start the program anew",
                name);
  }
  return RONDO_OK;
}

Status hash_plugin_file(const char* path, uint64_t* out, rondo_error* error) {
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

}  // namespace rondo::platform

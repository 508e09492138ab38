#include "linux/loaded_copies.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

#include "base/checked.h"
#include "linux/loaded_object.h"

namespace rondo::platform {
namespace {

// Each child of a host has a copy of its own, so a larger plugin stays in the shared page cache.
constexpr uint64_t kMostCopiedBytes = uint64_t{256} << 20;

size_t hash_content(int file) {
  char block[8192];
  size_t hash = 0;
  for (ssize_t count = 0; (count = read(file, block, sizeof block)) > 0;)
    hash = hash * 31 + std::hash<std::string_view>()({block, static_cast<size_t>(count)});
  return hash;
}

uint64_t count_threads() {
  struct stat about {};
  return stat("/proc/self/task", &about) == 0 ? about.st_nlink : 0;
}

bool may_start_threads(const link_map& object) {
  const std::string_view names = symbol_names(object);
  return has_name(names, "pthread_create") || has_name(names, "thrd_create") ||
         names.find("_M_start_thread") != names.npos;
}

// Not memcpy, which a sanitizer would stop at the gaps between the plugin's variables.
__attribute__((no_sanitize("address", "thread"))) void copy_words(void* to, const void* from,
                                                                  size_t bytes) {
  for (size_t word = 0; word < bytes / sizeof(uintptr_t); ++word)
    static_cast<uintptr_t*>(to)[word] = static_cast<const volatile uintptr_t*>(from)[word];
}

// A system that allows no anonymous code refuses, and the pages then stay the file's.
void swap_for_copy(char* pages, size_t bytes, int protection) {
  void* copy = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return;
  copy_words(copy, pages, bytes);
  __builtin___clear_cache(static_cast<char*>(copy), static_cast<char*>(copy) + bytes);
  if (mprotect(copy, bytes, protection) != 0 ||
      mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, pages) == MAP_FAILED) {
    munmap(copy, bytes);
  }
}

void swap_for_copies(uintptr_t base, std::span<const Segment> segments) {
  const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto page_at = [&](uint64_t address) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    return reinterpret_cast<char*>((base + address) / page * page);
  };
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_R) == 0 || segment.p_filesz == 0)
      continue;
    char* first = page_at(segment.p_vaddr);
    swap_for_copy(
        first, static_cast<size_t>(page_at(segment.p_vaddr + segment.p_filesz + page - 1) - first),
        PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
            ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0));
  }
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_GNU_RELRO) continue;
    char* first = page_at(segment.p_vaddr);
    mprotect(first, static_cast<size_t>(page_at(segment.p_vaddr + segment.p_memsz) - first),
             PROT_READ);
  }
}

}  // namespace

struct LoadedCopies::Copy {
  Copy* next_in_process = nullptr;
  const void* address = nullptr;  // Of its dynamic section.
  // A page of the file that is never read. The loader knows a library by its inode too, so no other
  // file may get that number.
  void* pin = nullptr;
  time_t changed_at = 0;
  size_t content_hash = 0;
  bool was_settled = false;  // It was old enough for any later write to change its time.
};

LoadedCopies::LoadedCopies() {
  forget([](const Copy& copy) { return find_object(copy.address).segments.empty(); });
}

template <class Predicate>
void LoadedCopies::forget(Predicate is_gone) {
  for (Copy** link = &copies_.first(); *link != nullptr;) {
    if (!is_gone(**link)) {
      link = &(*link)->next_in_process;
      continue;
    }
    munmap((*link)->pin, 1);
    system_allocator().destroy(std::exchange(*link, (*link)->next_in_process));
  }
}

void* LoadedCopies::load(const char* name) {
  if (void* known = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD)) return known;
  const uint64_t thread_count = count_threads();
  void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return nullptr;
  const link_map& object = loaded_object(library);
  forget([&](const Copy& copy) { return copy.address == object.l_ld; });
  // What a thread of its initialisers wrote during the copy would be lost.
  if (may_start_threads(object) && count_threads() > thread_count) return library;

  const std::span<const Segment> segments = find_object(object.l_ld).segments;
  uint64_t bytes = 0;
  for (const Segment& segment : segments) bytes += segment.p_type == PT_LOAD ? segment.p_filesz : 0;
  const int file = bytes <= kMostCopiedBytes ? open(object.l_name, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return library;
  struct stat about {};
  auto* copy = system_allocator().create<Copy>();
  if (copy != nullptr && fstat(file, &about) == 0 &&
      (copy->pin = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file, 0)) != MAP_FAILED) {
    swap_for_copies(object.l_addr, segments);
    copy->address = object.l_ld;
    copy->changed_at = about.st_ctime;
    copy->was_settled = about.st_ctime + 2 < std::time(nullptr);
    copy->content_hash = hash_content(file);
    copy->next_in_process = std::exchange(copies_.first(), copy);
  } else {
    system_allocator().destroy(copy);
  }
  close(file);
  return library;
}

Status LoadedCopies::check_unchanged(void* library, const char* path, rondo_error* error) const {
  const Copy* copy = copies_.first();
  while (copy != nullptr && copy->address != loaded_object(library).l_ld)
    copy = copy->next_in_process;
  const int file = copy != nullptr ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return RONDO_OK;
  struct stat now {};
  const bool is_same =
      (copy->was_settled && fstat(file, &now) == 0 && now.st_ctime == copy->changed_at) ||
      hash_content(file) == copy->content_hash;
  close(file);
  if (is_same) return RONDO_OK;
  return fail(error, RONDO_INVALID_STATE,
              "the file was overwritten while its earlier build is still loaded; remove it before "
              "you copy the new one there, or unbind the earlier build's callables first");
}

}  // namespace rondo::platform
